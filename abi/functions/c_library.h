// The prototypes of the common C functions of libc, libm and the C++ runtime.
#pragma once

#include "abi/functions/prototype.h"

namespace ripwalk::abi {

std::optional<Prototype> find_c_prototype(std::string_view name, Architecture architecture);

constexpr ArgumentType long_type(Architecture architecture) {
  return architecture == Architecture::x86_64 ? ArgumentType::int64 : ArgumentType::int32;
}

}  // namespace ripwalk::abi
