// Makes system calls in a stopped thread. The thread is as it was once the guard is gone.
#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "attach/process_memory.h"
#include "attach/tracee.h"
#include "attach/waiter.h"

namespace ripwalk::attach {

// The thread must not be at a system call's entry or hold a signal that is still to be delivered:
// resuming it drops that signal. Numbers are those of the thread's architecture.
class Injection {
 public:
  Injection(Tracee& tracee, const ProcessMemory& memory, Waiter& waiter);
  Injection(const Injection&) = delete;
  ~Injection();

  // The result, or minus the errno: -ESRCH if the thread died, whose stop the waiter then keeps.
  int64_t call(uint64_t number, std::initializer_list<uint64_t> arguments);
  // Lends the top of the thread's stack for an argument, and puts the old bytes back afterwards.
  Address place(std::span<const uint8_t> bytes);

  // For a crash handler, which never returns to the guard.
  static void undo_unfinished();

 private:
  void undo();
  bool run_to_system_call_stop();

  Tracee& tracee_;
  const ProcessMemory& memory_;
  Waiter& waiter_;
  bool alive_;
  user_regs_struct saved_registers_;
  SignalSet saved_mask_;
  std::optional<Address> instruction_;
  std::vector<uint8_t> saved_stack_;  // the bytes just below the red zone
  bool was_interrupted_ = false;
  bool had_stop_signal_ = false;
};

// Takes a 64-bit thread from a system call's entry back to its instruction, where it is fit for an
// Injection.
void postpone_system_call(Tracee& tracee, Waiter& waiter);

}  // namespace ripwalk::attach
