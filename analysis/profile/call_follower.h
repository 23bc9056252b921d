// Turns events into calls that begin and end, and the steps between: what every profile is made of.
#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "analysis/machine/machine.h"
#include "model/event_stream.h"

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
  uint64_t steps_before = 0;    // of its thread
  uint64_t mark = 0;            // for the subclass
};

struct CallingThread {
  ThreadNumber number{};
  ProcessNumber process{};
  std::vector<OpenCall> calls;  // outermost first
  uint64_t steps = 0;           // so far
  uint64_t clock = 0;           // the number of its next step, if no other thread comes between
  const Site* last_site = nullptr;
};

// Calls follow the steps' depths and names, so they are right after longjmp and exceptions, and in
// a trace with gaps. A jump to another function ends one call and begins another, but a
// .cold piece is part of its function.
class CallFollower : public EventSink {
 public:
  void accept(const Event& event) override;
  // Ends the calls that are still open.
  void finish() override;

 protected:
  // In all of these the call is thread.calls.back().
  virtual void on_enter(CallingThread& thread) = 0;
  virtual void on_leave(CallingThread& thread) = 0;
  virtual void on_steps(CallingThread& /*thread*/, std::span<const Step> /*steps*/) {}
  virtual void on_folded(CallingThread& /*thread*/, const Folded& /*folded*/) {}

  CallingThread& thread(ThreadNumber number);
  const ProcessState& process_of(const CallingThread& thread) {
    return *machine_.thread(thread.number).process;
  }
  const std::deque<ProfiledFunction>& callees() const { return callees_; }

 private:
  const ProfiledFunction& callee_named(std::string_view name, std::string_view module);
  const ProfiledFunction& callee_at(const CallingThread& thread, Address rip,
                                    const std::string& loc);
  const ProfiledFunction& callee_first_at(const CallingThread& thread, const Step& step);
  void follow(const Steps& steps);
  void follow(const State& state);
  void follow(const Folded& folded);
  void move_to(CallingThread& thread, OpenCall call);
  void leave_until(CallingThread& thread, size_t size);

  Machine machine_{Follow::no_memory};  // for modules and processes; it is given no steps
  std::map<ThreadNumber, CallingThread> threads_;
  std::deque<ProfiledFunction> callees_;
  std::map<std::pair<std::string, std::string>, const ProfiledFunction*> by_name_;
  std::vector<const ProfiledFunction*> by_site_;
};

}  // namespace ripwalk::analysis
