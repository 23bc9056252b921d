// Tries something that a seccomp filter might kill the process for.
#pragma once

#include <linux/filter.h>

#include <span>

namespace ripwalk::attach {

// Runs `trial` in a throwaway child, and says whether that lived and returned true.
bool succeeds_in_child(bool (*trial)());
// The same under another process's filter. False too if the filter's answer depends on where a call
// comes from, which a trial can't imitate.
bool succeeds_under_filter(std::span<const sock_filter> filter, bool (*trial)());

}  // namespace ripwalk::attach
