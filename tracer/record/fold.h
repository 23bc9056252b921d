// One thread's folded calls: those that are still open, and the stretch that is running.
#pragma once

#include <vector>

#include "abi/functions/prototype.h"
#include "model/event.h"
#include "model/open_calls.h"
#include "tracer/record/heap_changes.h"
#include "tracer/record/string_watch.h"
#include "tracer/record/written_ranges.h"

namespace ripwalk::tracer {

// It stays open across its callbacks.
struct OpenCall {
  Call call;
  std::string module;
  std::optional<Address> entry;  // unless the call was made before tracing began
  std::optional<ArgumentType> result_type;
  abi::Widening result_widening;
  int32_t depth = 0;
  Address cfa;
  bool is_signal_return = false;  // it stands for the code that a signal handler returns to
};

class Fold {
 public:
  // Opening a call ends those that were at its depth or deeper.
  OpenCall& open(CallLevel level);
  // The call that code at this level belongs to; null if it was made before tracing began.
  OpenCall* innermost(CallLevel level);
  void enter_signal_handler(CallLevel interrupted);
  void leave_signal_handler();
  void inherit_calls(const Fold& parent) { calls_ = parent.calls_; }
  void forget_calls() { calls_ = {}; }

  // A stretch belongs to the call that was opened or asked for last.
  void begin(const Registers& registers, AddressRange stack, bool resumed);
  void watch_string(size_t argument, Address start) { watches_.emplace_back(argument, start); }
  bool is_watching() const { return !watches_.empty(); }
  void count(uint64_t instructions) { count_ += instructions; }
  // `bytes` is null if their values are unknown.
  void add_write(Address address, uint32_t size, const uint8_t* bytes) {
    if (!own_frames_.contains(address)) writes_.add(address, size, bytes);
    if (bytes) heap_.see_write(address, {bytes, size});
  }
  void add(const Step& step) {
    for (const Access& write : step.writes())
      add_write(write.address, write.size, write.has_value ? write.bytes().data() : nullptr);
    if (is_watching()) [[unlikely]]
      watch(step);
  }
  void add_system_call(const Call& system_call);
  // Another thread runs, and may write what this one has.
  void forget_values() { writes_.forget_values(whole_address_space); }
  HeapChanges& heap() { return heap_; }
  void add_gap() { call().call.unlisted_writes = true; }
  OpenCall& call() { return calls_.running().back(); }
  StackNumber stack() const { return calls_.stack(); }
  bool is_empty() const { return count_ == 0; }
  // The Folded event, which is valid until the next stretch.
  const Event& end(ThreadNumber thread, Folded::Ending ending, const Registers& registers,
                   const std::optional<Argument>& result);

 private:
  void watch(const Step& step);

  OpenCalls<OpenCall> calls_;
  uint64_t count_ = 0;
  AddressRange own_frames_;
  WrittenRanges writes_;
  HeapChanges heap_;
  std::vector<StringWatch> watches_;
  Event event_{Folded{}};  // holds the registers from the stretch's start
};

}  // namespace ripwalk::tracer
