// Makes system calls in a stopped thread. The thread is as it was once the guard is gone.
#pragma once

#include <array>
#include <optional>

#include "attach/process_memory.h"
#include "attach/tracee.h"
#include "attach/waiter.h"

namespace ripwalk::attach {

// The thread must not hold a signal that is still to be delivered, since resuming it drops that
// signal. A 64-bit thread at a system call's entry is taken back to the call's instruction. Numbers
// are those of the thread's architecture. Nothing here needs the heap if the process has its vDSO.
class Injection {
 public:
  Injection(Tracee& tracee, const ProcessMemory& memory, Waiter& waiter);
  Injection(const Injection&) = delete;
  ~Injection();

  using Arguments = decltype(SyscallRequest::args);
  // The result, or minus the errno: -ESRCH if the thread died, whose stop the waiter then keeps.
  int64_t call(uint64_t number, const Arguments& arguments);
  // For a call whose effect must be known even if ripwalk crashes in the middle of it.
  void call(uint64_t number, const Arguments& arguments, int64_t& result);
  // Lends the top of the thread's stack for one argument, and puts the old bytes back afterwards.
  using Argument = std::array<uint8_t, 32>;
  std::optional<Address> place(const Argument& bytes);

  // Whether the thread could not run, as in a frozen cgroup. The calls may be tried again later.
  bool is_frozen() const { return is_frozen_; }

  // For a crash handler, which never returns to the guard.
  static void undo_unfinished();

 private:
  void postpone_call();
  void finish_call();
  void catch_up();
  void undo();
  bool await_system_call_stop();
  Address argument_address() const;

  Tracee& tracee_;
  const ProcessMemory& memory_;
  Waiter& waiter_;
  bool alive_;
  user_regs_struct saved_registers_;
  SignalSet saved_mask_;
  std::optional<Address> instruction_;
  std::optional<Argument> saved_stack_;  // the bytes just below the red zone
  int64_t* result_ = nullptr;            // of the call that is under way
  bool is_frozen_ = false;
  bool was_interrupted_ = false;
  bool had_stop_signal_ = false;
};

}  // namespace ripwalk::attach
