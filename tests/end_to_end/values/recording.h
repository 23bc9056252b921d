// A .rip file of a whole run, to ask questions of.
#pragma once

#include "tests/end_to_end/query/saved_trace.h"

namespace ripwalk::testing {

class Recording {
 public:
  explicit Recording(const Words& command, const Words& how = {"record"})
      : outcome(run_ripwalk(how + Words{"-o", path(), "--"} + command, {.environment = Words{}})) {}

  std::string path() const { return folder / "t.rip"; }

  Outcome ask(const std::string& command, const Words& words) const {
    return run_ripwalk(Words{command, path()} + words);
  }
  // With its wrapped lines joined.
  std::string text(const std::string& command, const Words& words) const {
    const Outcome answer = ask(command, words);
    EXPECT_EQ(answer.status, 0) << answer.err;
    std::string joined;
    for (const char letter : answer.out)
      if (const bool is_blank = letter == ' ' || letter == '\n';
          !is_blank || !joined.ends_with(' '))
        joined += is_blank ? ' ' : letter;
    return joined;
  }
  Json json(const std::string& command, const Words& words) const {
    const Outcome answer = ask(command, words + Words{"--format", "json"});
    EXPECT_EQ(answer.status, 0) << answer.err;
    return Json::parse(answer.out);
  }

  TempFolder folder;
  Outcome outcome;
};

inline std::string line_in(const std::string& file, const std::string& comment) {
  return line_marked(file, comment, "values");
}

// The item of a list whose member is this text; absent if there is none.
inline Json item_with(const Json& list, std::string_view key, std::string_view text) {
  for (const Json& item : list.items())
    if (item[key].text() == text) return item;
  return {};
}

}  // namespace ripwalk::testing
