// Acts on each stop, then sends the thread on its way: to the scheduler while its process is under
// an engine, back to running natively, or, when ripwalk leaves, off for good.
#pragma once

#include "tracer/control/parts.h"

namespace ripwalk::tracer {

class Dispatcher {
 public:
  explicit Dispatcher(Parts& parts) : with_(parts) {}

  // Any thread may be gone afterwards.
  void handle(const attach::Stop& stop);
  // Takes the process under an engine or lets it run natively, as its scope now demands.
  void review(ProcessNumber number);
  // Lets a stopped thread make, or go on with, its system call.
  void send_into_kernel(Thread& thread);
  void deliver_signal(Thread& thread);
  // The others go on without a thread that has fallen asleep in the middle of something.
  void leave_asleep(Thread& thread);
  // From here on each thread is detached at its next rest.
  enum class Transfers : uint8_t { finish, cut_short };
  void start_leaving(Transfers transfers);

 private:
  attach::Stop finish_after_sleep(Thread& thread, const attach::Stop& stop);
  void handle_stopped(Thread& thread, const attach::Stop& stop);
  void handle_system_call(Thread& thread);
  void meet(Thread& thread);
  void place(Thread& thread);
  void release(Thread& thread);
  void let_run(Thread& thread);
  void detach(Thread& thread);
  void make_way(Process& process);
  void release_or_interrupt(const std::vector<Thread*>& threads);
  bool is_leaving(const Thread& thread) const { return is_leaving_ || thread.process->is_released; }
  bool leaves(const Thread& thread) const { return is_leaving(thread) || thread.fatal_fault; }
  bool finishes_transfer(const Thread& thread) const;
  bool needs_engine(const Process& process) const;

  Parts& with_;
  bool is_leaving_ = false;
  Transfers transfers_ = Transfers::finish;
};

}  // namespace ripwalk::tracer
