#include "tests/end_to_end/docs/example.h"

#include <algorithm>
#include <regex>

#include "tests/support/files.h"

namespace ripwalk::testing {
namespace {

std::string without_what_varies(const std::string& line) {
  static const std::regex varying(
      R"(0x[0-9a-f]{5,}|…[0-9a-f]{4})"     // addresses
      R"(|(\w\w ){4}\w\w…|0x\w+\(%rip\))"  // distances from rip, and their bytes
      R"(|flags 0x\w+|[PA]F=[01])"         // flags that follow from the stack's address
      R"(|\d+(,\d{3})+|step \d{4,})"       // counts that take in the C library
      R"(|__libc\w+\+\d+|\.so[.\d]+)"      // its offsets and version
      R"(|\s|─)");                         // padding
  return std::regex_replace(line, varying, "");
}

// A line left out, or a stack slot that holds whatever was there before.
bool says_nothing(const std::string& line) {
  static const std::regex nothing(R"(\s*(…|\.\.\.)?|.*│ +0 │( +\d+ bytes)?)");
  return std::regex_match(line, nothing);
}

}  // namespace

int Example::status() const {
  const std::string mark = "# exits with ";
  const size_t at = command.rfind(mark);
  return at == command.npos ? 0 : std::stoi(command.substr(at + mark.size()));
}

std::optional<std::string> Example::first_line_missing_from(const std::string& output) const {
  if (command.ends_with("# yours may differ")) return std::nullopt;
  const std::vector<std::string> printed = lines_of(output);
  auto next = printed.begin();
  for (const std::string& line : shown) {
    if (says_nothing(line)) continue;
    next = std::ranges::find(next, printed.end(), without_what_varies(line), without_what_varies);
    if (next == printed.end()) return line;
    ++next;
  }
  return std::nullopt;
}

std::vector<Example> examples_in(const std::string& page) {
  std::vector<Example> examples;
  bool in_console = false;
  for (const std::string& line : lines_of(page)) {
    if (line.starts_with("```"))
      in_console = line == "```console";
    else if (!in_console)
      continue;
    else if (line.starts_with("$ "))
      examples.push_back({line.substr(2)});
    else
      examples.at(examples.size() - 1).shown.push_back(line);
  }
  return examples;
}

}  // namespace ripwalk::testing
