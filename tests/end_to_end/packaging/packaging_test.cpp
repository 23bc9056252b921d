// What is installed works, and the manual page and the completion agree with --help.
#include <filesystem>
#include <set>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

using ::testing::UnorderedElementsAreArray;

const Words commands = {"run",   "record", "attach", "diff", "show",
                        "state", "why",    "replay", "stats"};

std::set<std::string> long_options_in(const std::string& text) {
  const Words found = lines_of(run({"grep", "-oE", "--", "--[a-z][a-z-]*"}, {.input = text}).out);
  return {found.begin(), found.end()};
}

Outcome manual_page() {
  return run({"groff", "-man", "-Tascii", "-P-cbou", "-ww", "-rHY=0", "-rLL=999n",
              source_path("packaging/ripwalk.1")});
}

// What is offered for the last of these words after "ripwalk".
Words completions(const Words& typed) {
  const std::string script =
      "source $0; COMP_WORDS=(\"$@\"); COMP_CWORD=$(($# - 1)); _ripwalk $1 \"${@: -1}\"\n"
      "for word in ${COMPREPLY[@]}; do echo \"$word\"; done";
  return lines_of(
      run(Words{"bash", "-c", script, source_path("packaging/ripwalk.bash"), ripwalk_path()} +
          typed)
          .out);
}

TEST(ManualPage, HasEveryCommandAndOptionAndNoOther) {
  const Outcome page = manual_page();
  EXPECT_EQ(page.err, "");
  std::string help = run_ripwalk({"--help"}).out;
  for (const std::string& command : commands) {
    EXPECT_THAT(page.out, HasSubstr("ripwalk " + command));
    help += run_ripwalk({command, "--help"}).out;
  }
  EXPECT_EQ(long_options_in(page.out), long_options_in(help));
}

TEST(Help, HasExamplesForEveryCommand) {
  for (const std::string& command : commands)
    EXPECT_THAT(run_ripwalk({command, "--help"}).out, HasSubstr("Examples:\n  ripwalk "))
        << command;
}

TEST(Completion, OffersCommands) {
  EXPECT_THAT(completions({""}),
              UnorderedElementsAreArray(commands + Words{"--help", "--version"}));
  EXPECT_THAT(completions({"sta"}), ElementsAre("state", "stats"));
}

TEST(Completion, OffersEachCommandsOptions) {
  EXPECT_THAT(completions({"run", "--all", "--function", "f", "--f"}),
              IsSupersetOf({"--format", "--from", "--follow-forks"}));
  EXPECT_THAT(completions({"attach", "--t"}), UnorderedElementsAreArray({"--thread", "--to"}));
  EXPECT_THAT(completions({"why", "t.jsonl", "--l"}), ElementsAre("--limit"));
}

TEST(Completion, OffersValues) {
  EXPECT_THAT(completions({"run", "--engine", ""}), ElementsAre("auto", "step", "burst"));
  EXPECT_THAT(completions({"stats", "--format", "j"}), ElementsAre("json"));
  EXPECT_THAT(completions({"run", "-f", "bas"}), Contains("bash"));
  EXPECT_THAT(completions({"record", "bas"}), Contains("bash"));
  EXPECT_THAT(completions({"show", "--format", "r"}), ElementsAre("rip"));
  EXPECT_THAT(completions({"attach", ""}), Contains(std::to_string(getpid())));
}

TEST(Completion, LeavesFileNamesAndTheProgramsArgumentsToBash) {
  EXPECT_THAT(completions({"run", "-o", "bas"}), IsEmpty());
  EXPECT_THAT(completions({"run", "ls", "--a"}), IsEmpty());
  EXPECT_THAT(completions({"record", "ls", "--a"}), IsEmpty());
}

void expect_installation(const std::string& prefix) {
  for (const char* file : {"man/man1/ripwalk.1", "bash-completion/completions/ripwalk",
                           "doc/ripwalk/copyright", "doc/ripwalk/docs/format.md"})
    EXPECT_TRUE(file_exists(prefix + "/share/" + file)) << file;
  const Outcome traced =
      run({prefix + "/bin/ripwalk", "run", fixture("walkthroughs/call")}, {.folder = "/"});
  EXPECT_EQ(traced.status, 0);
  EXPECT_THAT(traced.err, HasSubstr("return_zero"));
}

// One test, since both write their manifest in the build folder.
TEST(Installing, ByCMakeAndFromTheDebianPackage) {
  const TempFolder folder;
  ASSERT_EQ(run({"cmake", "--install", build_path(""), "--prefix", folder / "local"}).status, 0);
  expect_installation(folder / "local");

  if (!file_exists("/etc/debian_version")) return;
  const Outcome package =
      run_shell("cpack --config " + build_path("CPackConfig.cmake") +
                    " && dpkg-deb --extract *.deb root && dpkg-deb --field *.deb Depends",
                {.folder = folder.path()});
  ASSERT_EQ(package.status, 0) << package.err;
  EXPECT_THAT(package.out,
              AllOf(HasSubstr("libzydis"), HasSubstr("libdw1"), HasSubstr("libunwind8")));
  expect_installation(folder / "root/usr");
}

}  // namespace
}  // namespace ripwalk::testing
