// A trace boiled down to who wrote where, kept so that it can be read backwards in bounded memory.
#pragma once

#include <map>
#include <span>
#include <vector>

#include "analysis/moment/replay.h"
#include "analysis/origins/followed_flow.h"
#include "analysis/origins/spilling_stack.h"

namespace ripwalk::analysis {

// System V x86-64 psABI, "Parameter Passing".
inline constexpr std::array argument_registers = {Register::rdi, Register::rsi, Register::rdx,
                                                  Register::rcx, Register::r8,  Register::r9};

struct PastStep {
  const Site* site = nullptr;
  const FollowedFlow* flow = nullptr;
  uint32_t variant = 0;
  bool unlisted_writes = false;
  Address state_area;  // if the flow has one
  std::vector<AddressRange> reads;
  std::vector<AddressRange> writes;
};

// A run of steps, or another event that gives registers or memory new values.
struct HistoryEntry {
  enum class Kind : uint8_t {
    steps,
    folded_call,
    system_call,  // inside a folded call
    unseen,       // the program ran untraced, or is a new one
    kernel,
    fork,
  };

  Kind kind = Kind::steps;
  ThreadNumber thread{};
  ProcessNumber process{};
  bool unlisted_writes = false;
  uint64_t event = 0;       // its number among the trace's events other than Steps
  uint64_t call_event = 0;  // as in Link
  uint64_t steps = 0;
  ProcessNumber child{};
  RegisterSet registers;  // that it gives new values
  // These get back the values that they had before an earlier event: the start of a signal
  // handler, or of a folded call that made callbacks.
  RegisterSet restored;
  uint64_t saved_at = 0;
  // A library call that only copies: it moved these bytes to `copied_to`.
  AddressRange copied;
  Address copied_to;
  // A call that crashed, and the registers of the null pointers that it was given.
  RegisterSet suspects;
};

class History : public ReplayObserver {
 public:
  explicit History(Machine& machine) : machine_(machine) {}

  void on_event(const Event& event) override;
  void on_step(const ThreadState& thread, const Step& step, uint64_t number) override;

  // Takes off the newest episode, or returns false. Its steps must be taken before the next one.
  bool take(HistoryEntry& entry, std::vector<AddressRange>& writes);
  void take(PastStep& step);

 private:
  HistoryEntry episode_of(HistoryEntry::Kind kind, ThreadNumber thread);
  void add(const HistoryEntry& entry, std::span<const AddressRange> writes);
  void add(const State& state, const Interruption* ended);
  void add(const Folded& folded, const Interruption* ended);
  void add(const Syscall& syscall);
  void push(AddressRange range);
  uint64_t push_ranges(std::span<const Access> accesses);
  void pop_ranges(std::vector<AddressRange>& ranges, uint64_t count);
  void close_run();

  Machine& machine_;
  SpillingStack numbers_;
  uint64_t latest_start_ = 0;  // of the newest range in it
  SiteTable<FollowedFlow> flows_;
  std::vector<std::pair<const Site*, const FollowedFlow*>> sites_;  // by id
  HistoryEntry run_;  // the steps since the last episode
};

}  // namespace ripwalk::analysis
