// What the arguments of some well-known calls mean.
#pragma once

#include <optional>

#include "abi/argument.h"
#include "model/address.h"
#include "model/call.h"

namespace ripwalk::analysis {

using abi::argument;

struct Copy {
  AddressRange from;
  Address to;
};

// For memcpy and its kin, also under the names of their variants for each CPU.
std::optional<Copy> copy_made_by(const Call& call);

}  // namespace ripwalk::analysis
