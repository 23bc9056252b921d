// What two traces can show at all, given how they were made and how they ended.
#pragma once

#include "analysis/diff/report.h"

namespace ripwalk::analysis::diff {

bool are_different_builds(const Both<Header>& headers);

// Throws an Error if the scopes choose different parts of the program.
void require_comparable(const Both<Header>& headers);

// Completes `inputs_differ` and `folded_calls_may_differ`, once the report has its differences.
void judge_folded_calls(Report& report, std::optional<bool> have_same_input);

// Fills in the verdict and the gaps.
void pass_verdict(Report& report);
Verdict verdict_of(const Report& report);

}  // namespace ripwalk::analysis::diff
