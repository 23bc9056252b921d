// Which member or element of a variable some bytes are.
#pragma once

#include <string>

#include "analysis/machine/thread_state.h"

namespace ripwalk::analysis {

struct VariablePart {
  std::string name;               // "p.x", "a[3]"; "a[3]+1" for bytes inside a number
  const Type* type = nullptr;     // null unless the bytes are exactly one whole part
  const Type* element = nullptr;  // if they start at one of an array, and go past it

  explicit operator bool() const { return !name.empty(); }
};

// The name of an array's element, by its position from 0.
std::string subscripted(std::string name, const Type& array, uint64_t position);

// The innermost part that holds all `size` bytes. With size 0, the outermost that starts there. Of
// a union's members it takes one that the `user`'s source line names.
VariablePart part_of(std::string name, const Type& type, uint64_t offset, uint64_t size,
                     const Site* user = nullptr);

// Looks among the locals of the thread, which is about to run `site`, and among the globals.
VariablePart variable_at(Address address, uint64_t size, const ThreadState& thread,
                         const Site* site);
// The same for an access of the step at `site`; the trace's own name for it has the last word.
VariablePart variable_of(const Access& access, const ThreadState& before, const Site& site);

}  // namespace ripwalk::analysis
