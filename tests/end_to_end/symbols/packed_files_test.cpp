// Files as distributions and packers leave them: after dwz, with MiniDebugInfo, or without
// sections.
#include <elf.h>

#include <filesystem>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

// A copy of a fixture, to be changed by shell commands.
class Program {
 public:
  explicit Program(const std::string& name) {
    std::filesystem::copy_file(fixture("symbols/" + name), path());
  }

  std::string path() const { return folder_ / "program"; }
  void change(const std::string& commands) const {
    const Outcome outcome = run_shell(commands, {.folder = folder_.path()});
    ASSERT_EQ(outcome.status, 0) << commands << '\n' << outcome.err;
  }
  TracedRun traced(const Words& options = {}) const { return trace(options, {path()}); }

 private:
  TempFolder folder_;
};

// All that the trace says by name or by type.
Words names_in(const TracedRun& run) {
  Words found;
  for (const Json& record : run.records) {
    if (const std::string type = record["type"].text(); type == "function" || type == "global")
      found.push_back(record.dump());
    for (const char* const field : {"loc", "src", "inlined", "target", "function"})
      if (record.has(field)) found.push_back(record[field].dump());
    for (const Json& argument : record["args"].items()) found.push_back(argument["name"].text());
  }
  return found;
}

const std::string share = "cp program twin && dwz -m shared.debug program twin";

TEST(Dwz, LeavesTheTraceAsItWas) {
  for (const char* const name : {"ledger_dwarf4", "ledger_dwarf5"}) {
    for (const std::string& commands : {std::string("dwz program"), share}) {
      SCOPED_TRACE(name + (": " + commands));
      const Program program(name);
      const Words before = names_in(program.traced());
      EXPECT_THAT(before, Contains(HasSubstr("with_fee")));
      program.change(commands + " && readelf -wi program 2>&1 | grep -c DW_TAG_imported_unit");
      EXPECT_EQ(names_in(program.traced()), before);
    }
  }
}

TEST(Dwz, MayShareNothingButStrings) {
  const Program program("ledger_dwarf5");
  const Words before = names_in(program.traced());
  program.change(
      "echo 'void balance(void) {}' | gcc -g -shared -xc - -o other && "
      "dwz -m shared.debug program other && ! readelf -S shared.debug | grep debug_info");
  EXPECT_EQ(names_in(program.traced()), before);
}

TEST(Dwz, FindsTheSharedFileFromWhereTheDebugFileReallyIs) {
  const Program program("ledger_dwarf5");
  const Words before = names_in(program.traced());
  program.change(
      "mkdir far && objcopy --only-keep-debug program far/program && cd far && " + share +
      " && cd .. && ln -s far/program link && objcopy -S --add-gnu-debuglink=link program");
  EXPECT_EQ(names_in(program.traced()), before);
}

TEST(Dwz, KeepsOnlyTheLinesWithoutTheRightSharedFile) {
  const Program program("ledger_dwarf5");
  const Words lines = column(program.traced().steps, "src");
  program.change(share);
  for (const char* const commands :
       {"objcopy -R .note.gnu.build-id shared.debug", "rm shared.debug", "mkfifo shared.debug"}) {
    program.change(commands);
    const TracedRun run = program.traced();
    EXPECT_EQ(column(run.steps, "src"), lines) << commands;
    EXPECT_THAT(names_in(run), Not(Contains(HasSubstr("Account\"")))) << commands;
  }
}

TEST(MiniDebugInfo, NamesFunctionsUnlessItIsDamagedOrHuge) {
  const Program program("imports");
  program.change(
      "objcopy --only-keep-debug program mini && objcopy -S -K doubled mini && strip program && "
      "xz -k mini && objcopy --add-section .gnu_debugdata=mini.xz program");
  EXPECT_THAT(functions_in(program.traced().steps), IsSupersetOf({"main", "exported", "doubled"}));
  for (const std::string commands :
       {"truncate -s -20 mini.xz", "truncate -s 257M mini && xz -f0 mini"}) {
    program.change(commands + " && objcopy --update-section .gnu_debugdata=mini.xz program");
    EXPECT_THAT(functions_in(program.traced().steps),
                AllOf(Contains("exported"), Not(Contains("doubled"))))
        << commands;
  }
}

template <typename Header>
void forget_sections(std::string& image) {
  auto* const header = reinterpret_cast<Header*>(image.data());
  header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
}

class WithoutSections : public ::testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Symbols, WithoutSections,
                         ::testing::Values("imports", "imports_fixed", "imports_ibt",
                                           "imports_no_plt", "imports_lld", "imports_mold",
                                           "imports_32", "imports_musl"));

TEST_P(WithoutSections, AProgramHasTheNamesOfAStrippedOne) {
  const Program program(GetParam());
  program.change("strip program");
  const Words stripped = names_in(program.traced());
  std::string image = read_file(program.path());
  (image[EI_CLASS] == ELFCLASS64 ? forget_sections<Elf64_Ehdr>
                                 : forget_sections<Elf32_Ehdr>)(image);
  write_file(program.path(), image);

  const TracedRun run = program.traced();
  EXPECT_THAT(column(run.of_type("folded"), "function"), ElementsAre("atoi", "printf", "puts"));
  EXPECT_EQ(names_in(run), stripped);
}

}  // namespace
}  // namespace ripwalk::testing
