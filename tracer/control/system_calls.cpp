#include "tracer/control/system_calls.h"

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <csignal>

#include "abi/syscalls/address_space.h"
#include "attach/restart.h"
#include "tracer/transparency/restarts.h"

namespace ripwalk::tracer {
namespace {

attach::SignalSet signals_to_keep_out(const Thread& thread, Role role) {
  // A fork starts over whenever a signal is pending (hazards/timer_fork).
  if (role == Role::clone) return thread.mask.held();
  // Only a traced thread is woken by signals that it ignores (hazards/ignored_write).
  return role == Role::fragile ? thread.process->dispositions.ignored() : 0;
}

KnownSite* site_of_call(const Thread& thread) {
  if (thread.call->site) return thread.call->site;
  return thread.process->sites.at(thread.registers.rip, thread.process->architecture);
}

bool writes_to_standard_stream(const PendingCall& call) {
  return call.name().starts_with("write") && call.request.args[0] <= STDERR_FILENO;
}

AddressRange read_signal_stack(const PendingCall& call, const MemoryReader& memory) {
  const auto word = [&](uint64_t index) {
    const Architecture abi = call.request.abi;
    return memory.read_word(Address{call.request.args[0]} + index * word_size(abi), abi)
        .value_or(0);
  };
  return word(1) & SS_DISABLE ? AddressRange{} : AddressRange{{word(0)}, {word(0) + word(2)}};
}

// A thread that waits with a signal kept out must hear of it if that has just got a handler.
void learn_dispositions(Thread& thread, const PendingCall& call) {
  Process& process = *thread.process;
  const attach::SignalSet was_ignored = process.dispositions.ignored();
  if (call.request.args[0] == SIGTRAP && call.request.args[1])
    process.dispositions.learn_with_trap(thread.tracee.tid());
  else if (call.request.args[1] || call.name() == "signal")
    process.dispositions.learn(thread.tracee.tid());
  if (!(was_ignored & ~process.dispositions.ignored())) return;
  for (const Thread* other : process.threads)
    if (other->activity == Thread::Activity::in_kernel && !other->mask.is_revealed())
      other->tracee.interrupt();
}

}  // namespace

void SystemCalls::begin(Thread& thread, const SyscallRequest& request) {
  const MemoryReader& memory = thread.process->memory;
  PendingCall& call = thread.call.emplace(request, memory);
  if (thread.scope.showing == Showing::steps) call.old.capture(memory, call.decoded.may_fill());
}

void SystemCalls::enter(Thread& thread, const SyscallRequest& request) {
  if (!thread.call) {
    begin(thread, request);
    if (thread.scope.showing != Showing::nothing) thread.call->site = site_of_call(thread);
    determinism_.before_system_call(thread);
  } else {
    shorten_timeout(thread.tracee, *thread.call);
  }
  const Role role = thread.call->role;
  thread.mask.reveal(thread.tracee, signals_to_keep_out(thread, role));
  emitter_.announce(
      {thread.tracee.tid(), thread.call->name(), thread.call->request, thread.process->memory});
  // The trace so far comes before what the program prints.
  if (writes_to_standard_stream(*thread.call)) emitter_.flush();
  if (role == Role::exit_process || role == Role::exec) thread.process->is_ending = true;
  thread.is_exiting_alone = role == Role::exit_thread;
  if (role == Role::exit_process || role == Role::exit_thread) record_unfinished(thread);
  if (role == Role::exit_process) scope_.stop_showing(*thread.process);
}

Role SystemCalls::exit(Thread& thread) {
  if (thread.call) restore_timeout(thread.tracee, *thread.call);
  if (thread.cut_transfer && thread.cut_transfer->end_piece(thread.tracee)) return Role::none;
  if (thread.call && thread.call->role != Role::signal_return &&
      arrange_restart_at_exit(thread.tracee, *thread.call))
    return Role::none;
  const Role role = thread.call ? thread.call->role : Role::none;
  const bool may_have_new_mask =
      !thread.call || role == Role::signal_mask || role == Role::signal_return;
  if (may_have_new_mask && thread.mask.is_revealed()) thread.mask.learn(thread.tracee);
  thread.trap_flag.learn(thread.tracee);
  if (role == Role::signal_return) {
    return_from_handler(thread);
  } else if (thread.call) {
    determinism_.after_system_call(thread);
    thread.process->dispositions.mend_old_action(thread.call->request, thread.process->memory);
    Registers after = thread.registers;
    thread.copy_registers(after);
    finish(thread, after);
  }
  return role;
}

void SystemCalls::notice_interruption(Thread& thread) {
  const bool ran_freely = std::exchange(thread.runs_freely, false);
  if (thread.cut_transfer) {
    thread.cut_transfer->end_piece(thread.tracee);
    return;
  }
  const std::optional<SyscallRequest> request = thread.tracee.interrupted_system_call();
  if (request && arrange_restart(thread.tracee, request->abi, role_of(*request))) {
    if (!thread.call) begin(thread, *request);
    return;
  }
  thread.call.reset();
  if (!request || !ran_freely) return;
  if (auto transfer = CutTransfer::find(thread.tracee, *request, thread.process->memory)) {
    begin(thread, *request);
    thread.cut_transfer = transfer;
  }
}

void SystemCalls::notice_group_stop(Thread& thread) {
  if (thread.call && cancel_restart(thread.tracee, *thread.call))
    finish_interrupted(thread, thread.tracee.raw());
}

void SystemCalls::finish_interrupted(Thread& thread, const user_regs_struct& interrupted) {
  const uint64_t result = thread.cut_transfer ? interrupted.rax : -EINTR;
  Registers after = thread.registers;
  after.rip = {interrupted.rip};
  after[Register::rax] =
      thread.process->architecture == Architecture::x86_64 ? result : result & UINT32_MAX;
  determinism_.abandon_system_call(thread);
  finish(thread, after);
}

void SystemCalls::finish(Thread& thread, const Registers& after) {
  abi::FinishedSyscall finished =
      thread.call->decoded.finish(after[Register::rax], thread.process->memory);
  const bool has_failed = !finished.call.error.empty();
  const std::vector<AddressRange> unlisted = abi::unlisted_changes(finished.call);
  record(thread, after, std::move(finished));
  const PendingCall call = *std::exchange(thread.call, std::nullopt);
  thread.cut_transfer.reset();
  if (call.role == Role::exec) thread.process->is_ending = false;
  thread.own_tracer.follow(call, has_failed ? 0 : after[Register::rax]);
  const std::optional result = has_failed ? std::nullopt : std::optional(after[Register::rax]);
  if (call.role == Role::mapping) mappings_.follow(*thread.process, call, result);
  imager_.follow_call(thread, call, result, unlisted);
  if (result) follow_effects(thread, call, *result);
}

void SystemCalls::record_unfinished(Thread& thread) {
  if (thread.call) record(thread, thread.registers, {thread.call->decoded.call()});
  thread.forget_call();
}

void SystemCalls::record(Thread& thread, const Registers& after, abi::FinishedSyscall finished) {
  Process& process = *thread.process;
  KnownSite* site = thread.scope.showing == Showing::nothing ? nullptr : site_of_call(thread);
  made_ += site || thread.is_under_engine;
  if (!site) {
    thread.registers = after;
    return;
  }
  std::vector<Register> written;
  const bool has_returned = &after != &thread.registers;
  for (Register reg = Register::rax; has_returned && is_word(reg); reg = reg + 1)
    if (after[reg] != thread.registers[reg] ||
        std::ranges::binary_search(site->instruction.written, reg))
      written.push_back(reg);

  StepBatch& batch = recorder_.begin(thread, *site);
  thread.registers = after;
  const x86::Footprint footprint{std::move(finished.consumed), std::move(finished.filled)};
  Step& step = add_step(
      batch, *site,
      {written, thread.registers, footprint, process.memory, thread.call->old, process.memory});
  StepDetail& detail = batch.detail_of(step);
  detail.syscall = std::move(finished.call);
  detail.backtrace = std::exchange(thread.next_backtrace, {});
  recorder_.commit_system_call(thread, *site, step);
}

void SystemCalls::follow_effects(Thread& thread, const PendingCall& call, uint64_t result) {
  Process& process = *thread.process;
  const auto report = [&](const Region& region) {
    if (scope_.is_live(process)) emitter_.emit(region);
  };
  if (call.name() == "ioctl" && static_cast<uint32_t>(call.request.args[1]) == UFFDIO_API)
    process.memory.absent_pages().note_userfaultfd(thread.tracee.tid());
  switch (call.role) {
    case Role::rseq: return thread.rseq.learn(thread.tracee);
    case Role::signal_action: return learn_dispositions(thread, call);
    case Role::heap: {
      const AddressRange grown = mappings_.follow_break(process, {result});
      if (process.busy_threads == 0)
        process.has_unreported_mappings = true;
      else if (call.request.args[0])
        report({process.number, Region::Kind::heap, {process.layout.heap_start, {result}}});
      return imager_.follow_zeros(thread, grown);
    }
    case Role::signal_stack:
      if (!call.request.args[0]) return;
      thread.calls.set_signal_stack(read_signal_stack(call, process.memory));
      return report(
          {process.number, Region::Kind::signal_stack, thread.calls.signal_stack(), thread.number});
    default: return;
  }
}

void SystemCalls::return_from_handler(Thread& thread) {
  record_unfinished(thread);
  scope_.interrupt_fold(thread, Folded::Ending::jumped);
  thread.fold.leave_signal_handler();
  thread.load_registers();
  thread.load_extended_registers();
  thread.calls.unwind_to(thread.registers.rsp());
  thread.mask.note_handler_end();
  if (thread.scope.showing != Showing::nothing)
    scope_.report_move(thread, State::Reason::signal_return);
}

}  // namespace ripwalk::tracer
