// The report of `ripwalk diff`, as text and as JSON.
#pragma once

#include <string>

#include "output/answers/diff_words.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

struct DiffView {
  size_t most_places = 12;  // that the text lists
  bool shows_noise = false;
};

std::string diff_text(const analysis::diff::Report& report, const DiffView& view,
                      const Terminal& terminal);
// Its last lines: the verdict, and what limits it.
std::string diff_summary(const analysis::diff::Report& report, const DiffView& view,
                         const Terminal& terminal);
// Why the verdict can't be `same`, with the command that would settle it.
std::vector<std::string> diff_gaps(const analysis::diff::Report& report);
// What else qualifies the verdict.
std::vector<std::string> diff_notes(const analysis::diff::Report& report);
std::string diff_json(const analysis::diff::Report& report, const DiffView& view);

}  // namespace ripwalk::output
