// A chunk of a trace boiled down to who wrote where, so that it can be read backwards.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "analysis/moment/replay.h"
#include "analysis/origins/followed_flow.h"
#include "model/event_stream.h"

namespace ripwalk::analysis {

// System V x86-64 psABI, "Parameter Passing".
inline constexpr std::array argument_registers = {Register::rdi, Register::rsi, Register::rdx,
                                                  Register::rcx, Register::r8,  Register::r9};

// A Folded lists the registers that changed, but a result may equal what was there before.
RegisterSet registers_made_by(const Folded& folded);

struct PastStep {
  // Those of its ranges that belong to a port. They are valid until the next call of either.
  std::span<const AddressRange> read_from(const Port& port) { return ranges_of(port, reads); }
  std::span<const AddressRange> written_to(const Port& port) { return ranges_of(port, writes); }

  const Site* site = nullptr;
  const FollowedFlow* flow = nullptr;
  uint32_t variant = 0;
  bool unlisted_writes = false;
  Address state_area;  // if the flow has one
  std::vector<AddressRange> reads;
  std::vector<AddressRange> writes;

 private:
  std::span<const AddressRange> ranges_of(const Port& port, std::span<const AddressRange> all);

  std::vector<AddressRange> port_ranges_;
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
    allocation,  // the step before it returned from an allocator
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
  Address allocated;  // the new block that it leaves in rax
  // A call that crashed, and the registers of the null pointers that it was given.
  RegisterSet suspects;
};

class History final : public ReplayObserver {
  static constexpr int summary_bits = 26;

  // Most steps need no more than this, and the ranges of their read and their write.
  struct BriefStep {
    uint32_t site;
    uint32_t outputs : summary_bits;
    uint32_t variant : 3;
    uint32_t reads : 1;
    uint32_t writes : 1;
    uint32_t is_unusual : 1;
  };
  struct UnusualStep {
    size_t reads = 0;
    size_t writes = 0;
    bool unlisted_writes = false;
    Address state_area;
  };

 public:
  // These are stacks, with the newest last.
  struct Past {
    std::vector<std::pair<HistoryEntry, size_t>> entries;  // each with its count of ranges
    std::vector<BriefStep> steps;
    std::vector<UnusualStep> unusual_steps;
    std::vector<AddressRange> ranges{1};  // the first is only there to be looked at in vain
  };

  explicit History(Machine& machine) : machine_(machine) {}

  void on_event(const Event& event) override;
  void on_step(const ThreadState& thread, const Step& step, uint64_t number) override;
  // Starts anew with all that is left of the source, which the machine gets too.
  void record(EventSource& source);
  Past release();
  // Goes on from what it once released, without so many of the newest steps.
  void restore(const Past& past, uint64_t left_out);

  // Takes off the newest episode, or returns false. Its steps must be taken before the next one.
  bool take(HistoryEntry& entry, std::vector<AddressRange>& writes);
  void take(PastStep& step);
  // Takes off up to `most` steps that write none of these, and says how many. It may stop early.
  uint64_t pass_over(uint64_t most, const RegisterSet& registers, AddressRange memory);

 private:
  struct SiteFacts {
    BriefStep step{};  // without its variant and its accesses
    bool has_variants = false;
    const Site* site = nullptr;
    const FollowedFlow* flow = nullptr;
  };

  static uint32_t summary_of(const RegisterSet& registers);
  const SiteFacts& learn(const Site& site);
  void begin_run(const ThreadState& thread);
  void close_run();
  void add(const ThreadState& thread, const Step& step);
  void note_return(const ThreadState& thread);
  void add_unusual(const ThreadState& thread, const Step& step, const FollowedFlow& flow);
  HistoryEntry episode_of(HistoryEntry::Kind kind, ThreadNumber thread);
  void add(const HistoryEntry& entry, std::span<const AddressRange> writes);
  void add(const State& state, const Interruption* ended);
  void add(const Folded& folded, const Interruption* ended);
  void add(const Syscall& syscall);
  size_t push_ranges(std::span<const Access> accesses);
  void pop_ranges(std::vector<AddressRange>& ranges, size_t count);

  Machine& machine_;
  std::deque<FollowedFlow> flows_;
  std::vector<SiteFacts> sites_;  // by id

  Past past_;
  HistoryEntry run_;  // the steps since the last episode
  std::optional<size_t> run_start_;
};

}  // namespace ripwalk::analysis
