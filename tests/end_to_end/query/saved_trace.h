// A trace on disk, to ask questions of.
#pragma once

#include "tests/support/expectations.h"

namespace ripwalk::testing {

class SavedTrace : public Trace {
 public:
  // In an empty environment, so that a debugger can give the program the same stack.
  SavedTrace(const Words& options, const Words& command)
      : recording(run_ripwalk(Words{"run", "-o", path()} + options + Words{"--"} + command,
                              {.environment = Words{}})) {
    Trace::operator=(Trace::read(path()));
  }

  std::string path() const { return folder / "t.jsonl"; }

  Outcome ask(const std::string& command, const Words& words = {}) const {
    return run_ripwalk(Words{command, path()} + words);
  }
  std::string text(const std::string& command, const Words& words = {}) const {
    const Outcome outcome = ask(command, words);
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  }
  Json json(const std::string& command, const Words& words = {}) const {
    return Json::parse(text(command, words + Words{"--format", "json"}));
  }
  Trace show(const Words& words) const {
    return Trace::parse(text("show", words + Words{"--format", "jsonl"}));
  }

  // The number of the first step at `loc`.
  size_t number_of(std::string_view loc) const {
    for (size_t i = 0; i < steps.size(); ++i)
      if (steps[i]["loc"].text() == loc) return i;
    throw std::runtime_error("no step at " + std::string(loc));
  }

  TempFolder folder;
  Outcome recording;
};

// "null.c:17" for the line of fixtures/query/null.c that ends with this comment.
inline std::string line_marked(const std::string& file, const std::string& comment,
                               const std::string& folder = "query") {
  const Words lines = lines_of(read_file(source_path("fixtures/" + folder + '/' + file)));
  for (size_t i = 0; i < lines.size(); ++i)
    if (lines[i].ends_with("// " + comment)) return file + ':' + std::to_string(i + 1);
  throw std::runtime_error("no line is marked " + comment);
}

}  // namespace ripwalk::testing
