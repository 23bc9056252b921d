// The value of a recorded call's argument.
#pragma once

#include "model/call.h"

namespace ripwalk::abi {

// 0 if the record lacks it.
inline uint64_t argument(const Call& call, size_t index) {
  return index < call.args.size() ? call.args[index].value : 0;
}

}  // namespace ripwalk::abi
