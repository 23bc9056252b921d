// A program may be named by its source file, and a command of `diff --run` may set variables.
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace ripwalk::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

class Source : public ::testing::Test {
 protected:
  void SetUp() override { std::filesystem::create_directory(folder_ / "temporary"); }
  void TearDown() override { EXPECT_TRUE(std::filesystem::is_empty(folder_ / "temporary")); }

  Outcome shell(const std::string& line) const {
    return run_shell("export TMPDIR=$PWD/temporary; unset CC CXX CFLAGS; " + line,
                     {.folder = folder_.path()});
  }

  TempFolder folder_;
};

TEST_F(Source, IsBuiltTracedAndGivenItsArgumentsAndInput) {
  write_file(folder_ / "-a $b.c",
             "#include <math.h>\n#include <stdio.h>\nint main(int n, char** v) { return getchar() "
             "- '0' + (int)sqrt(n * n); }\n");
  const Outcome outcome = shell("chmod +x ./*.c; echo 5 | ripwalk run -- '-a $b.c' x y");
  EXPECT_EQ(outcome.status, 8) << outcome.err;
  EXPECT_THAT(outcome.err, StartsWith("ripwalk: cc -O0 -g './-a $b.c' -o "));
  EXPECT_THAT(outcome.err, HasSubstr("main(n=3"));
  EXPECT_EQ(outcome.out, "");
}

TEST_F(Source, MayBeCppOrAssemblyAndTakesTheUsersCompilerAndFlags) {
  write_file(folder_ / "a.cc",
             "#include <string>\nint main() { return std::string(SIZE, 'x').size(); }\n");
  write_file(folder_ / "bare.s", ".globl _start\n_start: mov $60, %eax\nmov $6, %edi\nsyscall\n");
  write_file(folder_ / "hosted.S",
             "#define SEVEN 7\n.globl main\nmain: mov $main, %ecx\nmov $SEVEN, %eax\nret\n");
  const Outcome cpp = shell("CXX='clang++ -Wall' CFLAGS='-DSIZE=4 -O1' ripwalk run a.cc");
  EXPECT_EQ(cpp.status, 4) << cpp.err;
  EXPECT_THAT(cpp.err, StartsWith("ripwalk: clang++ -Wall -O0 -g a.cc"));
  EXPECT_EQ(shell("ripwalk run bare.s").status, 6);
  EXPECT_EQ(shell("ripwalk record hosted.S").status, 7);
}

TEST_F(Source, ThatDoesNotBuildGetsTheCompilersWordsAndIsNoOutput) {
  write_file(folder_ / "bad.c", "int main(void) { return missing; }\n");
  const Outcome outcome = shell("ripwalk run bad.c");
  EXPECT_EQ(outcome.status, 126);
  EXPECT_THAT(outcome.err, HasSubstr("missing"));
  EXPECT_THAT(outcome.err, HasSubstr("can't run bad.c: it could not be built"));
  write_file(folder_ / "good.c", "int main(void) {}\n");
  EXPECT_EQ(shell("ripwalk run -o good.c good.c").status, 125);
  EXPECT_EQ(shell("ripwalk diff -o good.c --run good.c good.c").status, 2);
  EXPECT_EQ(read_file(folder_ / "good.c"), "int main(void) {}\n");
}

TEST_F(Source, AProgramWithSuchANameRunsAsItIs) {
  const Outcome outcome = shell("cp /bin/false program.c; ripwalk run ./program.c");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, Not(HasSubstr("-O0")));
}

TEST_F(Source, DiffBuildsItOnceAndSetsEachCommandsVariables) {
  write_file(
      folder_ / "mode.c",
      "#include <stdlib.h>\nint main(void) {\n  if (*getenv(\"MODE\") == 'f') return 1;\n}\n");
  const Outcome same =
      shell("MODE=inherited ripwalk diff --run 'MODE=x MODE=\"s 1\" mode.c' \"MODE='s 1' mode.c\"");
  EXPECT_EQ(same.status, 0) << same.out << same.err;
  EXPECT_EQ(lines_of(same.err).size(), 1U) << same.err;
  const Outcome other = shell("MODE=f ripwalk diff --run 'MODE=slowly mode.c' mode.c");
  EXPECT_EQ(other.status, 1);
  EXPECT_THAT(other.out, HasSubstr("mode.c:3"));
  EXPECT_THAT(other.out, HasSubstr("the environment"));
  EXPECT_THAT(shell("ripwalk diff --run 'PATH=/nowhere true' true").err,
              HasSubstr("not found in PATH"));
  EXPECT_THAT(shell("ripwalk diff --run A=1 true").err, HasSubstr("names no program"));
}

}  // namespace
}  // namespace ripwalk::testing
