// What the arguments of some well-known calls mean.
#pragma once

#include <optional>

#include "model/address.h"
#include "model/call.h"

namespace ripwalk::analysis {

// 0 if the record lacks it.
inline uint64_t argument(const Call& call, size_t index) {
  return index < call.args.size() ? call.args[index].value : 0;
}

struct Copy {
  AddressRange from;
  Address to;
};

// For memcpy and its kin, also under the names of their variants for each CPU.
std::optional<Copy> copy_made_by(const Call& call);

}  // namespace ripwalk::analysis
