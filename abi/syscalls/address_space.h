// What a finished system call has done to its process's address space.
#pragma once

#include <vector>

#include "model/address.h"
#include "model/call.h"

namespace ripwalk::abi {

// Each is empty if the call did no such thing.
AddressRange mapped_by(const Call& call);
AddressRange unmapped_by(const Call& call);

// The memory that it changes without listing it in its writes: what it maps, unmaps or discards, or
// the whole address space if nothing narrower is sure.
std::vector<AddressRange> unlisted_changes(const Call& call);

}  // namespace ripwalk::abi
