// Where two queues of acts go on alike again, after their heads have differed.
#pragma once

#include "analysis/diff/lines/acts.h"

namespace ripwalk::analysis::diff {

// How many acts of each side come before that point, if it lies within the first `reach`.
std::optional<Both<size_t>> find_gap(const Both<ActQueue>& queues, size_t reach);

// Marks `act`, and one of the first `reach` of `others` that makes the same value on the same line.
bool match_out_of_order(Act& act, std::deque<Act>& others, size_t reach);

// How many acts come before the first branch or call, with that one.
size_t block_size(const std::deque<Act>& acts);

}  // namespace ripwalk::analysis::diff
