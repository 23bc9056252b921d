// Decides which instructions make up a block, and which registers its copy may borrow.
#pragma once

#include <functional>
#include <vector>

#include "tracer/burst/block.h"

namespace ripwalk::tracer::burst {

constexpr size_t max_block_length = 48;

// What happens at these takes the live process. Each starts a block, whose copy stops the thread if
// that is alert to it.
constexpr Traits stopping_traits = trait::starting | trait::resolver;

// General registers that no instruction of the block uses.
struct Borrowed {
  Register log;
  Register address;
  Register value;
};

struct Plan {
  std::vector<TranslatedInstruction>
      copies;  // none if the first instruction has to be single-stepped
  std::vector<x86::Relocation> relocations;
  Borrowed borrowed{};
};

// Null for an instruction that must not be copied, whatever it is.
using SiteFinder = std::function<KnownSite*(Address)>;

// Replaces `plan`.
void plan_block(Address rip, const SiteFinder& site_at, uint32_t vector_size, Plan& plan);

}  // namespace ripwalk::tracer::burst
