// Compares two system calls by their arguments, buffers and results, and labels what they set.
#pragma once

#include "analysis/diff/findings.h"
#include "analysis/diff/values/labels.h"

namespace ripwalk::analysis::diff {

// The heads of the lanes make the same call. `place` stands for where they do.
void compare_system_calls(const Lanes& lanes, ThreadLabels& labels, Findings& findings,
                          uint64_t place);

}  // namespace ripwalk::analysis::diff
