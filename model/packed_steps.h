// Steps as the burst engine logs them and the store keeps them: a basic block at a time, with
// nothing but their values. They take a third of the room and time that `Step`s do.
#pragma once

#include <cstdint>
#include <span>

#include "model/address.h"
#include "model/program.h"

namespace ripwalk {

struct BlockShape;

// An access's `var` and `on_stack` in one word.
class AccessLabel {
 public:
  AccessLabel() = default;
  AccessLabel(const Name* var, bool on_stack)
      : bits_(reinterpret_cast<uintptr_t>(var) | on_stack) {}

  friend bool operator==(AccessLabel, AccessLabel) = default;
  const Name* var() const {
    return reinterpret_cast<const Name*>(bits_ & ~uintptr_t{1});  // NOLINT(*-no-int-to-ptr)
  }
  bool on_stack() const { return bits_ & 1; }

 private:
  uintptr_t bits_;
};

struct PackedAccess {
  Address address;
  AccessLabel label;
};

// One run of a block. Its shape says what the words and the accesses belong to.
struct PackedBlock {
  const BlockShape* shape;
  const uint64_t* words;
  const PackedAccess* accesses;
  int32_t depth;
  bool taken;  // by its last step
};

// Consecutive steps of one thread, valid until the next event. Only a sink that takes_packed(), or
// a reader that has asked for them, gets these in place of Steps.
struct PackedSteps {
  ThreadNumber thread{};
  uint64_t first = 0;
  uint64_t count = 0;
  std::span<const PackedBlock> blocks;
  // All that the blocks point to lies in these.
  std::span<const uint64_t> words;
  std::span<const PackedAccess> accesses;
};

}  // namespace ripwalk
