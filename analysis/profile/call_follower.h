// Turns events into calls that begin and end, and the steps between: what every profile is made of.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "analysis/machine/machine.h"
#include "model/event_stream.h"
#include "model/step_batch.h"

namespace ripwalk::analysis {

// A function, as a profile counts it: the same name in the same module is the same function.
struct ProfiledFunction {
  uint32_t id = 0;  // dense
  std::string name;
  std::string module;
};

struct OpenCall {
  const ProfiledFunction* callee = nullptr;
  int32_t depth = 0;
  const Site* from = nullptr;   // the caller's last step, if the call was seen
  const Site* entry = nullptr;  // its first step; null for a folded call or an older one
  uint64_t steps_before = 0;    // on its stack
  uint64_t mark = 0;            // for the subclass
};

// A machine stack, and the thread that ran on it last.
struct CallingStack {
  ThreadNumber thread{};
  ProcessNumber process{};
  uint32_t id = 0;                  // unique in the trace
  bool is_coroutine = false;        // it is not the first stack of its thread
  std::vector<OpenCall> calls;      // outermost first
  uint64_t steps = 0;               // so far
  uint64_t clock = 0;               // the number of its next step, if no other thread comes between
  const Site* last_site = nullptr;  // unless it returned
};

// Gives names to the calls that the Machine finds. A jump to another function ends one call and
// begins another, but a .cold piece is part of its function.
class CallFollower : public EventSink {
 public:
  void accept(const Event& event) override;
  bool takes_packed() const override { return true; }
  // Ends the calls that are still open.
  void finish() override;

 protected:
  // In all of these the call is stack.calls.back().
  virtual void on_enter(CallingStack& stack) = 0;
  virtual void on_leave(CallingStack& stack) = 0;
  virtual void on_steps(CallingStack& /*stack*/, std::span<const Step> /*steps*/) {}
  // Only for a block that has come to on_steps() before. It has no system call.
  virtual void on_block(CallingStack& stack, const PackedBlock& block);
  virtual void on_folded(CallingStack& /*stack*/, const Folded& /*folded*/) {}

  CallingStack& stack_of(ThreadNumber number);
  const ProcessState& process_of(const CallingStack& stack) {
    return *machine_.thread(stack.thread).process;
  }
  const std::deque<ProfiledFunction>& callees() const { return callees_; }

 private:
  const ProfiledFunction& callee_named(std::string_view name, std::string_view module);
  const ProfiledFunction& callee_at(const CallingStack& stack, Address rip, const std::string& loc);
  const ProfiledFunction& callee_first_at(const CallingStack& stack, const Step& step);
  // The thread whose steps are being followed.
  struct Runner {
    ThreadState& state;
    uint64_t clock = 0;
    StackNumber number{};
    CallingStack* stack = nullptr;
  };

  // Steps come in stretches that lie within one call.
  CallingStack& arrive(Runner& runner, const Site& first, int32_t depth);
  void end_stretch(Runner& runner, uint64_t steps, int32_t depth);
  void follow(Runner& runner, std::span<const Step> steps);
  void follow_first_run(Runner& runner, const PackedBlock& block);
  void follow(const PackedSteps& steps);
  void follow(const State& state);
  void follow(const Folded& folded);
  void follow(const Exec& exec);
  void move_to(CallingStack& stack, OpenCall call);
  void return_to(CallingStack& stack, int32_t depth);
  void leave_until(CallingStack& stack, size_t size);

  Machine machine_{Follow::no_memory};
  std::map<std::pair<ProcessNumber, StackNumber>, CallingStack> stacks_;
  std::map<ThreadNumber, CallingStack*> running_;
  std::map<ThreadNumber, uint64_t> clocks_;
  uint32_t stack_count_ = 0;
  std::deque<ProfiledFunction> callees_;
  std::map<std::pair<std::string, std::string>, const ProfiledFunction*> by_name_;
  std::vector<const ProfiledFunction*> by_site_;
  ShapeTable<const ProfiledFunction*> by_shape_;  // null unless all of its sites have the same
  StepBatch unpacked_;
};

}  // namespace ripwalk::analysis
