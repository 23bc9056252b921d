#include "tracer/control/signal_delivery.h"

#include <sys/ucontext.h>

#include <cstddef>

namespace ripwalk::tracer {
namespace {

// Where the handler that the thread has just entered will return to.
Address saved_rip(const Thread& thread) {
  const user_regs_struct& entry = thread.tracee.raw();
  const Architecture architecture = thread.tracee.architecture();
  // The 32-bit frame has a ucontext, which ecx points to, only for an SA_SIGINFO handler.
  constexpr uint64_t context_in_ucontext_32 = 20;
  constexpr uint64_t context_in_frame_32 = 8;
  constexpr uint64_t rip_in_context_32 = 56;
  const uint64_t slot =
      architecture == Architecture::x86_64
          ? entry.rdx + offsetof(ucontext_t, uc_mcontext.gregs[REG_RIP])
          : (entry.rcx ? entry.rcx + context_in_ucontext_32 : entry.rsp + context_in_frame_32) +
                rip_in_context_32;
  return {thread.process->memory.read_word({slot}, architecture).value_or(0)};
}

// Not if the thread has been killed since its stop: it is then at its exit stop, or at none.
bool is_about(const siginfo_t& info, int signal) {
  return info.si_signo == signal && info.si_code <= SI_KERNEL;
}

// A fault comes again when the thread goes on. For an int3 to do so, this puts the thread back
// before it. False for any other trap, which can't be repeated.
bool arrange_repeat(Thread& thread, const siginfo_t& info) {
  if (info.si_signo != SIGTRAP) return true;
  const Address trap{thread.tracee.raw().rip - 1};
  if (info.si_code != SI_KERNEL ||
      thread.process->memory.read_value<uint8_t>(trap) != attach::int3_opcode)
    return false;
  thread.tracee.write_raw(&user_regs_struct::rip, trap.value);
  return true;
}

}  // namespace

void SignalDelivery::receive(Thread& thread, int signal) {
  received_ |= attach::signal_set(signal);
  if (signal == SIGTRAP && thread.mask.keeps_trap(thread.tracee)) return;
  Dispositions& dispositions = thread.process->dispositions;
  const siginfo_t info = thread.tracee.signal_info();
  // The program's own trap can't be ignored natively either (hazards/trap_fatal).
  if (signal == SIGTRAP && info.si_code > 0)
    dispositions.learn_with_trap(thread.tracee.tid());
  else
    dispositions.learn(thread.tracee.tid());
  if (is_about(info, signal) && dispositions.of(info) != Disposition::ignore)
    thread.pending_signal = signal;
}

std::optional<attach::Stop> SignalDelivery::deliver(Thread& thread) {
  Process& process = *thread.process;
  if (thread.is_under_engine) determinism_.before_saving_registers(thread);
  const int signal = std::exchange(thread.pending_signal, 0);
  const siginfo_t info = thread.tracee.signal_info();
  const Disposition disposition =
      is_about(info, signal) ? process.dispositions.of(info) : Disposition::ignore;
  if (disposition == Disposition::stop) process.stop_signal = info;
  if (disposition == Disposition::kill) report_crash(thread, info);
  if (disposition == Disposition::stop && thread.scope.showing != Showing::nothing)
    emitter_.emit(reporter_.describe_signal(thread, info));

  thread.mask.reveal(thread.tracee);
  thread.rseq.reveal(process.memory, thread.registers.rip);
  // The interrupt stops it again before its next instruction, wherever that is.
  thread.delivery = {info, thread.tracee.raw(), disposition == Disposition::kill};
  thread.tracee.interrupt();
  thread.resume(attach::Resume::freely, signal);

  const auto stop = waiter_.wait_while_awake(thread.tracee.tid(), attach::longest_interrupt);
  if (stop) finish(thread, *stop);
  return stop;
}

void SignalDelivery::finish(Thread& thread, const attach::Stop& stop) {
  Process& process = *thread.process;
  const auto [info, interrupted, is_fatal] = *std::exchange(thread.delivery, std::nullopt);
  if (stop.is_death()) {
    process.is_ending = true;
  } else if (stop.kind != attach::Stop::Kind::exec && thread.tracee.fetch()) {
    thread.mask.learn(thread.tracee);
    if (thread.tracee.raw().rsp != interrupted.rsp) enter_handler(thread, info, interrupted);
    if (is_fatal && process.dispositions.is_init() && arrange_repeat(thread, info))
      thread.fatal_fault = info.si_signo;
  }
}

void SignalDelivery::report_crash(Thread& thread, const siginfo_t& info) {
  Process& process = *thread.process;
  crashed_in_scope_ = thread.scope.showing != Showing::nothing;
  scope_.stop_showing(process);
  mappings_.refresh(process);
  Signal crash = reporter_.describe_signal(thread, info);
  crash.fatal = true;
  crash.backtrace = reporter_.backtrace(thread);
  emitter_.emit(crash);
}

void SignalDelivery::enter_handler(Thread& thread, const siginfo_t& info,
                                   const user_regs_struct& interrupted) {
  // A call that the handler returns to the start of is recorded when it has run again.
  if (thread.call && saved_rip(thread).value == interrupted.rip)
    system_calls_.finish_interrupted(thread, interrupted);
  thread.forget_call();
  scope_.interrupt_fold(thread, Folded::Ending::callback);
  const bool is_shown = thread.scope.showing != Showing::nothing;
  if (is_shown) emitter_.emit(reporter_.describe_signal(thread, info));

  thread.mask.note_delivery(info, thread.process->pid);
  thread.trap_flag.learn(thread.tracee);
  thread.load_registers();
  if (thread.tracee.architecture() == Architecture::x86_64)
    thread.faults.correct(thread.process->memory, {thread.registers[Register::rdx]}, info);
  if (!thread.scope.is_busy()) return;
  thread.load_extended_registers();
  thread.fold.enter_signal_handler(thread.calls.level());
  thread.calls.enter({thread.registers.rsp() + word_size(thread.process->architecture)});
  if (is_shown) scope_.report_move(thread, State::Reason::signal_handler);
}

}  // namespace ripwalk::tracer
