// A traced thread.
#pragma once

#include <optional>

#include "attach/tracee.h"
#include "model/call_stack.h"
#include "tracer/control/pending_call.h"
#include "tracer/record/fold.h"
#include "tracer/scope/thread_scope.h"
#include "tracer/transparency/fault_record.h"
#include "tracer/transparency/own_tracer.h"
#include "tracer/transparency/restartable_sequence.h"
#include "tracer/transparency/signal_mask.h"
#include "tracer/transparency/trap_flag.h"

namespace ripwalk::tracer {

struct Process;

struct Thread {
  enum class Activity : uint8_t {
    stopped,
    native,     // it runs user code with no engine
    in_kernel,  // it will stop before it runs user code again
    listening,  // in a group stop
    dying,
  };

  Thread(ThreadNumber thread_number, Process& owner, pid_t tid);

  // Fills `registers` from the stopped thread, whose tracee has been fetched.
  void load_registers();
  // Only what Tracee::copy_registers does, with the flags as the program sees them.
  void copy_registers(Registers& into) const;
  void load_extended_registers() { tracee.read_extended_registers(registers); }
  // Use this rather than the tracee's: it keeps the single-step trap flag from the program.
  void resume(attach::Resume how, int signal = 0);

  ThreadNumber number;
  Process* process;
  attach::Tracee tracee;
  Activity activity = Activity::in_kernel;

  // As the program sees them before its next instruction: without the tracer's trap flag, and on
  // the instruction of a system call that is to be restarted. Engines keep all of them current.
  Registers registers;
  Address first_rsp;  // of a thread that was born while traced
  CallStack calls;
  ThreadScope scope;
  Fold fold;

  Backtrace next_backtrace;  // under --backtrace, for the step that is about to run

  std::optional<PendingCall> call;
  int pending_signal = 0;    // it is stopped at this signal's delivery
  int fatal_fault = 0;       // a signal that can kill its process only once the thread is detached
  bool is_new = false;       // it was found running, and has not stopped yet
  bool runs_freely = false;  // with no stop at system calls
  bool is_under_engine = false;
  bool is_exiting_alone = false;
  uint32_t steps_in_vdso = 0;
  TrapFlag trap_flag;
  SignalMask mask;
  RestartableSequence rseq;
  FaultRecord faults;
  OwnTracer own_tracer;
};

}  // namespace ripwalk::tracer
