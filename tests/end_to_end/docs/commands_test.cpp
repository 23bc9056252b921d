// Runs the commands in the docs; docs/contributing.md has the rules.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "tests/support/files.h"
#include "tests/support/process.h"

namespace ripwalk::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::Not;

Words commands_in(const std::string& page) {
  Words commands;
  bool in_console = false;
  for (const std::string& line : lines_of(read_file(page))) {
    if (line.starts_with("```"))
      in_console = line == "```console";
    else if (!commands.empty() && commands.back().ends_with('\\'))
      commands.back() += '\n' + line;
    else if (in_console && line.starts_with("$ "))
      commands.push_back(line.substr(2));
  }
  return commands;
}

Words pages_with_commands() {
  Words pages;
  for (const char* folder : {"", "docs"}) {
    for (const auto& file : fs::directory_iterator(source_path(folder)))
      if (file.path().extension() == ".md" && !commands_in(file.path()).empty())
        pages.push_back(file.path());
  }
  return pages;
}

// On a failure, the script prints the command's output and leaves with 1.
std::string script_for(const Words& commands) {
  const std::string mark = "# exits with ";
  std::string script = "set +o pipefail\n";
  for (const std::string& command : commands) {
    const size_t at = command.rfind(mark);
    const int status = at == command.npos ? 0 : std::stoi(command.substr(at + mark.size()));
    script += fmt::format(
        "{{\n{0}\n}} >.output\nstatus=$?\n"
        "((status == {1})) || {{ tail .output; echo \"status $status of:\"; cat <<'END'; exit 1; "
        "}}\n"
        "{0}\nEND\n",
        command, status);
  }
  return script;
}

bool may_attach_to_siblings() {
  const std::string yama = "/proc/sys/kernel/yama/ptrace_scope";
  return geteuid() == 0 || !file_exists(yama) || read_file(yama) == "0\n";
}

class Page : public ::testing::TestWithParam<std::string> {};

TEST_P(Page, HasCommandsThatWork) {
  const std::string script = script_for(commands_in(GetParam()));
  if (script.find("ripwalk attach") != script.npos && !may_attach_to_siblings())
    GTEST_SKIP() << "Yama forbids attaching";
  const TempFolder folder;
  fs::copy(source_path("fixtures/walkthroughs"), folder.path());
  fs::copy(fixture("walkthroughs"), folder.path());
  fs::create_directory_symlink(fixture(""), folder / "fixtures");

  const Outcome outcome = run_shell(script, {.folder = folder.path(), .timeout = 280});
  const std::string last_errors =
      outcome.err.substr(std::max<size_t>(outcome.err.size(), 999) - 999);
  EXPECT_EQ(outcome.status, 0) << outcome.out << last_errors;
  // A pipeline hides the status of its first commands, but not these.
  EXPECT_THAT(outcome.err, Not(HasSubstr("--help'")));
  EXPECT_THAT(outcome.err, Not(HasSubstr("No such file")));
  EXPECT_THAT(outcome.err, Not(HasSubstr("command not found")));
}

INSTANTIATE_TEST_SUITE_P(Docs, Page, ::testing::ValuesIn(pages_with_commands()),
                         [](const auto& page) {
                           std::string name = fs::path(page.param).stem();
                           std::erase(name, '-');
                           return name;
                         });

}  // namespace
}  // namespace ripwalk::testing
