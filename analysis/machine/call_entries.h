// How each of a thread's open calls began. That tells its arguments, and the registers of its
// caller.
#pragma once

#include <array>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

#include "model/call_stack.h"
#include "model/registers.h"

namespace ripwalk::analysis {

// A step that made a call or a tail call.
struct CallStep {
  const Site* site = nullptr;
  uint64_t step = 0;
};

struct CallEntry {
  // It keeps the general registers, and the low words of xmm0 to xmm15.
  static constexpr size_t of_a_kind = 16;

  static std::optional<size_t> slot_of(Register reg) {
    if (is_general(reg)) return index_of(reg);
    const size_t number = index_of(reg) - index_of(Register::vector0);
    return number < of_a_kind ? std::optional(of_a_kind + number) : std::nullopt;
  }

  void take(const RegisterSubset& at_entry) {
    for (size_t i = 0; i < of_a_kind; ++i) {
      registers[i] = at_entry.values[Register::rax + i];
      std::memcpy(&registers[of_a_kind + i], at_entry.values.bytes(Register::vector0 + i).data(),
                  8);
    }
    const RegisterSet kind(UINT16_MAX);
    known = (at_entry.present & kind).to_ulong() |
            (at_entry.present >> index_of(Register::vector0) & kind).to_ulong() << of_a_kind;
  }

  std::optional<uint64_t> value_of(Register reg) const {
    const std::optional<size_t> slot = slot_of(reg);
    return slot && (known >> *slot & 1) ? std::optional(registers[*slot]) : std::nullopt;
  }

  CallStep call;
  Address cfa;
  bool is_passed_on = false;  // by a tail call, so the arguments are another function's
  CallStep tail_call;         // the latest of those that has a source line
  uint32_t known = 0;         // a bit for each register
  std::array<uint64_t, 2 * of_a_kind> registers;
};

class CallEntries {
 public:
  // For calls.activations()[index]. Null if it wasn't seen to begin, or a thousand have come since.
  const CallEntry* of(const CallStack& calls, size_t index) const {
    if (index >= calls.size() || index % kept >= entries_.size()) return nullptr;
    const CallEntry& entry = entries_[index % kept];
    const Activation& call = calls.activations()[index];
    return entry.cfa == call.cfa && entry.call.site == call.call ? &entry : nullptr;
  }
  CallEntry* of(const CallStack& calls, size_t index) {
    return const_cast<CallEntry*>(std::as_const(*this).of(calls, index));
  }

  // Its registers are unknown so far.
  CallEntry& begin(const CallStack& calls, size_t index, uint64_t step) {
    if (index % kept >= entries_.size()) [[unlikely]]
      entries_.resize(index % kept + 1);
    CallEntry& entry = entries_[index % kept];
    entry.call = {calls.activations()[index].call, step};
    entry.cfa = calls.activations()[index].cfa;
    entry.is_passed_on = false;
    entry.tail_call = {};
    entry.known = 0;
    return entry;
  }

  void clear() { entries_.clear(); }
  const std::vector<CallEntry>& all() const { return entries_; }  // those that have ended too

 private:
  static constexpr size_t kept = 1024;

  std::vector<CallEntry> entries_;
};

}  // namespace ripwalk::analysis
