// A thread's stack as people draw it: frames of slots, each with its role.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/machine/thread_state.h"

namespace ripwalk::analysis {

struct StackSlot {
  enum class Role : uint8_t {
    unnamed,
    return_address,
    saved_rbp,  // its value is the address of the caller's such slot
    variable,
    left_out,  // a long run of unnamed words
  };

  Role role = Role::unnamed;
  AddressRange range;
  std::vector<uint8_t> bytes;  // up to the first unknown one, and no more than 256
  std::string name;            // of a variable or its part: "p.x"
  const Type* type = nullptr;
  bool in_red_zone = false;  // below rsp
  // What the slot points to, if it is a known word and an address.
  AddressKind points_to = AddressKind::unknown;

  // Its bytes as a number, if there are 8 at most and all are known.
  std::optional<uint64_t> value() const;
};

struct StackFrame {
  Frame frame;                   // with no cfa where the frame's top is unknown
  std::vector<StackSlot> slots;  // from high addresses to low, without gaps
};

struct StackPicture {
  std::vector<StackFrame> frames;  // outermost first; none if rsp is unknown
  size_t outer_frames = 0;         // those that were left out
  std::optional<Address> rsp;
  std::optional<Address> rbp;
};

struct StackLimits {
  size_t frames = 64;
  size_t unnamed_words = 32;  // in a row
  // Below rsp the function's variables are shown, and at least this many bytes.
  uint64_t red_zone_bytes = 0;
};

// The thread is about to run `next`, which is null if that isn't known.
StackPicture picture_stack(const ThreadState& thread, const Site* next, StackLimits limits = {});

}  // namespace ripwalk::analysis
