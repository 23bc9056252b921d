// What a std::vector or a std::string holds, in libstdc++ and in libc++.
#pragma once

#include <optional>

#include "analysis/machine/pointee_table.h"
#include "analysis/values/value.h"

namespace ripwalk::analysis {

struct Elements {
  const Type* type = nullptr;
  Address start;
  uint64_t count = 0;
  bool is_text = false;
};

bool is_container(const Type& type);

// Nothing for any other type, and for one whose members are unknown or make no sense, as before its
// constructor has run.
std::optional<Elements> elements_of(const Value& container, const MemoryReader& memory,
                                    const PointeeTable& types);

}  // namespace ripwalk::analysis
