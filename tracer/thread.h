// A traced thread.
#pragma once

#include <optional>

#include "attach/tracee.h"
#include "model/call_stack.h"
#include "tracer/control/pending_call.h"
#include "tracer/record/fold.h"
#include "tracer/scope/thread_scope.h"
#include "tracer/transparency/cut_transfer.h"
#include "tracer/transparency/fault_record.h"
#include "tracer/transparency/own_tracer.h"
#include "tracer/transparency/restartable_sequence.h"
#include "tracer/transparency/signal_mask.h"
#include "tracer/transparency/trap_flag.h"

namespace ripwalk::tracer {

struct Process;

// What a thread was resumed for is noted first, since its stop may come much later or after a crash
// of ripwalk.

struct StartedStep {
  // An int3 that stands in the program's code for this step.
  struct Patch {
    Address address;
    uint8_t original;
  };

  KnownSite* site;  // null if it can't be decoded, or if the thread runs on through other code
  attach::Resume how;
  std::optional<Patch> patch;
};

struct StartedDelivery {
  siginfo_t info;
  user_regs_struct interrupted;
  bool is_fatal;
};

struct Thread {
  enum class Activity : uint8_t {
    stopped,
    native,     // it runs user code with no engine
    in_kernel,  // it will stop before it runs user code again
    listening,  // in a group stop
    dying,
  };

  Thread(ThreadNumber thread_number, Process& owner, pid_t tid);

  // For a thread that ripwalk sees stopped for the first time.
  void learn_state();
  // Fills `registers` from the stopped thread, whose tracee has been fetched.
  void load_registers();
  // Only what Tracee::copy_registers does, with the flags as the program sees them.
  void copy_registers(Registers& into) const;
  void load_extended_registers() { tracee.read_extended_registers(registers); }
  // Use this rather than the tracee's: it keeps the single-step trap flag from the program.
  void resume(attach::Resume how, int signal = 0);
  void forget_call() {
    call.reset();
    cut_transfer.reset();
  }
  // The stop is for a trap that ripwalk has caused.
  void claim_trap();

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

  std::optional<Wait> wait;  // while it is being met, for its first State
  std::optional<PendingCall> call;
  std::optional<CutTransfer> cut_transfer;  // the rest of that call
  std::optional<StartedStep> step;
  std::optional<StartedDelivery> delivery;
  bool is_at_tracer_trap = false;  // its stop is for a trap or fault that the program mustn't get
  int pending_signal = 0;          // it is stopped at this signal's delivery
  int fatal_fault = 0;       // a signal that can kill its process only once the thread is detached
  bool is_new = false;       // it was found running, and has not stopped yet
  bool runs_freely = false;  // with no stop at system calls
  bool is_under_engine = false;
  bool is_exiting_alone = false;
  uint32_t clock_reads = 0;  // from the kernel's pages, in one call of the vDSO
  TrapFlag trap_flag;
  SignalMask mask;
  RestartableSequence rseq;
  FaultRecord faults;
  OwnTracer own_tracer;
};

}  // namespace ripwalk::tracer
