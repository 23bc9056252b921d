// Finds the write that damaged a frame, after a crash that the damage has led to.
#pragma once

#include "analysis/origins/origins.h"

namespace ripwalk::analysis {

// Whether the crash is that of a `ret`, and the chain is that of its return address.
bool is_about_bad_return(const Explanation& crash);

// The chain is that of a canary or a return address, as `kind` says.
std::optional<Fault> find_stack_fault(const Explanation& crash, Fault::Kind kind);

}  // namespace ripwalk::analysis
