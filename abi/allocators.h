// Which functions hand out heap blocks and take them back.
#pragma once

#include <string_view>

#include "model/allocator.h"

namespace ripwalk::abi {

// By its mangled symbol. Placement new is none, since it is given its memory.
Allocator allocator_of(std::string_view symbol);

}  // namespace ripwalk::abi
