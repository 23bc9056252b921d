// Runs the commands in the docs; docs/contributing.md has the rules.
#include <fmt/format.h>

#include <filesystem>
#include <regex>

#include "tests/end_to_end/docs/example.h"
#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

namespace fs = std::filesystem;

Words pages_with_examples() {
  Words pages;
  for (const char* folder : {"", "docs"}) {
    for (const auto& file : fs::directory_iterator(source_path(folder)))
      if (file.path().extension() == ".md" && !examples_in(read_file(file.path())).empty())
        pages.push_back(file.path());
  }
  return pages;
}

// Command N leaves what it printed in .output.N, and its status in .status.N.
std::string script_for(const std::vector<Example>& examples) {
  std::string script = "set +o pipefail\n";
  for (size_t i = 0; i < examples.size(); ++i)
    script +=
        fmt::format("{{\n{0}\n}} &>.output.{1}\necho $? >.status.{1}\n", examples[i].command, i);
  return script;
}

bool may_attach_to_siblings() {
  const std::string yama = "/proc/sys/kernel/yama/ptrace_scope";
  return geteuid() == 0 || !file_exists(yama) || read_file(yama) == "0\n";
}

class Page : public ::testing::TestWithParam<std::string> {};

TEST_P(Page, HasCommandsThatPrintWhatItShows) {
  const std::vector<Example> examples = examples_in(read_file(GetParam()));
  const std::string script = script_for(examples);
  if (script.find("ripwalk attach") != script.npos && !may_attach_to_siblings())
    GTEST_SKIP() << "Yama forbids attaching";
  const TempFolder folder;
  fs::copy(source_path("fixtures/walkthroughs"), folder.path());
  fs::copy(fixture("walkthroughs"), folder.path());
  fs::create_directory_symlink(fixture(""), folder / "fixtures");

  run_shell(script, {.folder = folder.path(), .timeout = 280});
  for (size_t i = 0; i < examples.size(); ++i) {
    const std::string output = read_file(folder / fmt::format(".output.{}", i));
    SCOPED_TRACE(fmt::format("$ {}\n{:.6000}", examples[i].command, output));
    EXPECT_EQ(std::stoi(read_file(folder / fmt::format(".status.{}", i))), examples[i].status());
    EXPECT_EQ(examples[i].first_line_missing_from(output), std::nullopt);
    // A pipeline hides the status of its first commands, but not these. GDB may lack the C
    // library's sources.
    const std::string rest = std::regex_replace(output, std::regex(R"(\d\t\S+: No such file)"), "");
    for (const char* complaint : {"--help'", "No such file", "command not found"})
      EXPECT_EQ(rest.find(complaint), rest.npos) << complaint;
  }
}

INSTANTIATE_TEST_SUITE_P(Docs, Page, ::testing::ValuesIn(pages_with_examples()),
                         [](const auto& page) {
                           std::string name = fs::path(page.param).stem();
                           std::erase(name, '-');
                           return name;
                         });

TEST(Example, MustShowLinesThatArePrintedInThatOrder) {
  const Example example = examples_in("```console\n$ x\neax=14  rsp=…e400\n…\nret\n```\n").at(0);
  EXPECT_EQ(example.first_line_missing_from("a\neax=14 rsp=…ec70\nb\n ret\n"), std::nullopt);
  EXPECT_EQ(example.first_line_missing_from("eax=15 rsp=…e400\nret\n"), "eax=14  rsp=…e400");
  EXPECT_EQ(example.first_line_missing_from("ret\neax=14 rsp=…e400\n"), "ret");
}

}  // namespace
}  // namespace ripwalk::testing
