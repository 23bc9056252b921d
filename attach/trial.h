// Tries something that a seccomp filter may punish with death.
#pragma once

namespace ripwalk::attach {

// Runs `trial` in a throwaway child, and says whether that lived and returned true.
bool succeeds_in_child(bool (*trial)());

}  // namespace ripwalk::attach
