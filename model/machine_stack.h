// The calls that are open on one machine stack, and the stacks that no thread is running on.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "model/address.h"

namespace ripwalk {

struct Site;

struct Activation {
  Address cfa;                 // just above the return slot
  const Site* call = nullptr;  // in the caller; null if the call wasn't seen
  uint64_t caller_rbp = 0;
};

// The stacks of a process count from 1 in order of appearance.
enum class StackNumber : uint32_t {};

// Where a call stands among all that are open. Deeper calls and newer stacks compare as greater.
struct CallLevel {
  StackNumber stack{};
  int32_t depth = 0;

  friend auto operator<=>(const CallLevel&, const CallLevel&) = default;
};

// A thread's own stack, or that of a coroutine, fiber or goroutine.
struct MachineStack {
  // Pushed arguments or saved registers can put rsp this far from the CFA of a call.
  static constexpr uint64_t slack = 256;

  // The part that is in use. A trace doesn't tell where the memory of a coroutine's stack ends.
  AddressRange used() const {
    const Address top = activations.empty() ? left_at : std::max(left_at, activations.front().cfa);
    return {left_at - 16, top + slack};
  }

  StackNumber number{};
  std::vector<Activation> activations;  // outermost first
  int32_t base_depth = 0;
  Address left_at;  // rsp when a thread last switched away
};

// They belong to the process, since any of its threads may resume a coroutine.
class SuspendedStacks {
 public:
  StackNumber new_number() { return StackNumber{++count_}; }

  // A stack that lay in the same memory has ended.
  void add(MachineStack stack) {
    const AddressRange used = stack.used();
    auto old = stacks_.lower_bound(used.start);
    while (old != stacks_.end() && used.contains(old->first)) old = stacks_.erase(old);
    stacks_.emplace(used.start, std::move(stack));
  }
  std::optional<MachineStack> take_at(Address rsp) {
    const auto above = stacks_.upper_bound(rsp);
    if (above == stacks_.begin() || !std::prev(above)->second.used().contains(rsp))
      return std::nullopt;
    return std::move(stacks_.extract(std::prev(above)).mapped());
  }
  void clear() { stacks_.clear(); }

  const std::map<Address, MachineStack>& all() const { return stacks_; }
  // For saving and restoring it.
  void for_each_field(const auto& visit) { visit(stacks_, count_); }

 private:
  std::map<Address, MachineStack> stacks_;  // by the start of used()
  uint32_t count_ = 0;
};

}  // namespace ripwalk
