#include "tracer/control/lifecycle.h"

#include <elf.h>
#include <fmt/core.h>
#include <sys/syscall.h>

#include "attach/inheritance.h"
#include "model/error.h"
#include "tracer/syscalls/names.h"
#include "x86/cpu.h"

namespace ripwalk::tracer {
namespace {

using attach::Stop;

constexpr ProcessNumber first_process{1};

bool is_thread_of(pid_t pid, pid_t tid) { return syscall(SYS_tgkill, pid, tid, 0) == 0; }

bool shares_memory(const Thread& parent) {
  constexpr uint64_t clone_vm = 0x100;
  if (!parent.call) return true;
  const SyscallRequest& request = parent.call->request;
  const std::string& name = parent.call->name();
  if (name == "clone3")
    return parent.process->memory.read_value<uint64_t>({request.args[0]}).value_or(0) & clone_vm;
  return name == "vfork" || (name == "clone" && (request.args[0] & clone_vm));
}

// Under --deterministic only the ids in the program's own namespace are the same in every run.
pid_t shown_id(pid_t tid, const TraceOptions& options) {
  return options.deterministic ? attach::inner_id_of(tid) : tid;
}

void learn_thread(Thread& thread) {
  thread.tracee.fetch();
  thread.trap_flag.learn(thread.tracee);
  thread.rseq.learn(thread.tracee);
  thread.load_registers();
}

}  // namespace

ExitStatus exit_status_of(const Stop& death) {
  if (death.kind == Stop::Kind::killed) return {.signal = signal_name(death.signal)};
  return {.code = death.exit_code};
}

Process& Lifecycle::new_image(ProcessNumber number, pid_t pid, pid_t tid,
                              Architecture architecture) {
  const Scope& scope = with_.options.scope;
  const auto auxiliary = [&](uint64_t type) {
    return attach::auxiliary_value(tid, architecture, type);
  };
  const auto use = scope.reach == Scope::Reach::executable ? symbols::DebugInfoUse::executable
                                                           : symbols::DebugInfoUse::everywhere;
  Process& process = with_.roster.processes().emplace_back(
      number, pid, tid, CodeMap(with_.library, use),
      Places(scope, with_.names, {auxiliary(AT_ENTRY), auxiliary(AT_BASE)}), sites_);
  process.architecture = architecture;
  if (const Address random = auxiliary(AT_RANDOM); random.value)
    process.random_bytes = {random, random + 16};
  return process;
}

void Lifecycle::send_header(Header header, Process& process) {
  // A copy, so that the files are still news to the process afterwards.
  CodeMap files = process.code;
  files.refresh(process.live_tid(), process.memory);
  const Address entry = attach::auxiliary_value(process.live_tid(), process.architecture, AT_ENTRY);
  if (const symbols::LoadedFile* executable = files.names().file_at(entry))
    header.build_id = executable->module().build_id;
  header.architecture = process.architecture;
  header.program = attach::executable_of(process.live_tid());
  header.scope = with_.options.scope;
  header.cpu = x86::this_cpu().model;
  header.vector_size = x86::this_cpu().vector_size;
  header.syntax = with_.options.syntax;
  header.deterministic = with_.options.deterministic;
  with_.emitter.emit(header);
}

void Lifecycle::announce(Thread& thread) {
  if (with_.scope.is_live(*thread.process))
    with_.emitter.emit(ThreadStart{thread.number, thread.process->number,
                                   shown_id(thread.tracee.tid(), with_.options)});
  with_.scope.begin_thread(thread);
}

// At Stop::Kind::exec the thread is still inside execve.
Stop Lifecycle::leave_exec(attach::Tracee& tracee) {
  tracee.resume(attach::Resume::to_system_call);
  const Stop stop = with_.waiter.wait_for(tracee.tid());
  tracee.fetch();
  return stop.is_death() ? stop : Stop{stop.tid, Stop::Kind::interrupt};
}

Thread& Lifecycle::start_image(ProcessNumber number, ThreadNumber thread_number,
                               attach::Tracee& tracee) {
  Process& process = new_image(number, tracee.tid(), tracee.tid(), tracee.architecture());
  Thread& thread = with_.roster.add_thread(thread_number, process, tracee.tid());
  learn_thread(thread);
  thread.mask.learn(thread.tracee);
  // The kernel keeps a program that its user may run but not read from being looked into.
  if (!process.memory.is_open()) process.window = Window::closed;
  return thread;
}

Stop Lifecycle::adopt_launched(pid_t pid, Header header, bool turned_aslr_off) {
  turned_aslr_off_ = turned_aslr_off;
  attach::Tracee tracee(pid);
  const Stop stop = leave_exec(tracee);
  Thread& thread =
      start_image(with_.roster.next_process_number(), with_.roster.next_thread_number(), tracee);
  Process& process = *thread.process;
  if (!stop.is_death() && !process.memory.is_open())
    throw Error(
        fmt::format("can't read the memory of {}; make the file readable, or run ripwalk with sudo",
                    header.argv.front()));
  send_header(std::move(header), process);
  announce(thread);
  with_.scope.begin_image(process);
  with_.determinism.prepare_image(thread);
  return stop;
}

void Lifecycle::adopt_running(pid_t pid, const std::vector<pid_t>& threads, Header header) {
  Process& process = new_image(with_.roster.next_process_number(), pid, threads.front(),
                               attach::architecture_of(threads.front()));
  for (const pid_t tid : threads) {
    Thread& thread = with_.roster.add_thread(with_.roster.next_thread_number(), process, tid);
    thread.is_new = thread.runs_freely = true;
  }
  header.argv = attach::arguments_of(process.live_tid());
  header.aslr = attach::has_aslr(process.live_tid());
  send_header(std::move(header), process);
  for (Thread* thread : process.threads) announce(*thread);
  with_.scope.begin_image(process);
}

std::optional<Stop> Lifecycle::follow_birth(Thread& parent) {
  const pid_t tid = parent.tracee.event_tid();
  if (tid == 0) return std::nullopt;
  const auto early = early_.extract(tid);
  const Stop first = early ? early.mapped() : with_.waiter.wait_for(tid);
  if (first.is_death()) return std::nullopt;

  const Scope& scope = with_.options.scope;
  const bool is_thread = is_thread_of(parent.process->pid, tid);
  if (scope.one_thread || (!is_thread && (!scope.follow_forks || with_.emitter.ending()))) {
    release_child(parent, first);
    return std::nullopt;
  }
  Thread& child =
      is_thread ? with_.roster.add_thread(with_.roster.next_thread_number(), *parent.process, tid)
                : adopt_child(parent, tid);
  child.mask = parent.mask.inherited();
  learn_thread(child);
  if (is_thread) child.first_rsp = child.registers.rsp();
  announce(child);
  if (!is_thread) {
    child.load_extended_registers();
    with_.scope.inherit(child, parent);
  }
  return first;
}

Thread& Lifecycle::adopt_child(Thread& parent, pid_t pid) {
  const Process& model = *parent.process;
  Process& process = with_.roster.processes().emplace_back(with_.roster.next_process_number(), pid,
                                                           pid, model.code, model.places, sites_);
  process.architecture = model.architecture;
  process.window = model.window;
  process.random_bytes = model.random_bytes;
  process.reported_mappings = model.reported_mappings;
  process.has_unreported_mappings = model.has_unreported_mappings;
  process.shares_memory = shares_memory(parent);
  with_.emitter.emit(
      Fork{parent.number, model.number, process.number, shown_id(pid, with_.options)});
  return with_.roster.add_thread(with_.roster.next_thread_number(), process, pid);
}

void Lifecycle::release_child(const Thread& parent, const Stop& first) {
  attach::Tracee child(first.tid);
  parent.mask.inherited().reveal(child);
  if (turned_aslr_off_) attach::restore_aslr(child, with_.waiter);
  child.detach();
}

void Lifecycle::release_early() {
  for (const auto& [tid, stop] : std::exchange(early_, {})) attach::Tracee(tid).detach();
}

Stop Lifecycle::follow_exec(pid_t pid) {
  attach::Tracee tracee(pid);
  Thread* caller = with_.roster.find(tracee.event_tid());
  if (!caller) caller = with_.roster.find(pid);
  require(caller, "an exec comes from a traced thread");
  Process& old = *caller->process;
  const ThreadNumber thread_number = caller->number;
  const ProcessNumber number = old.number;
  with_.system_calls.record_unfinished(*caller);
  with_.scope.stop_showing(old);
  while (!old.threads.empty()) with_.roster.remove(*old.threads.back());
  with_.roster.remove(old);

  const Stop stop = leave_exec(tracee);
  Thread& thread = start_image(number, thread_number, tracee);
  if (with_.scope.is_live(*thread.process)) {
    with_.emitter.emit(Exec{thread_number, number, thread.process->architecture,
                            attach::executable_of(pid), attach::arguments_of(pid)});
    with_.scope.begin_image(*thread.process);
    with_.determinism.prepare_image(thread);
  }
  return stop;
}

void Lifecycle::follow_death(Thread& thread, const Stop& stop) {
  Process& process = *thread.process;
  if (thread.activity != Thread::Activity::dying) {
    thread.activity = Thread::Activity::dying;
    if (!process.is_ending) with_.system_calls.record_unfinished(thread);
    with_.scope.stop_showing(thread);
    if (thread.is_exiting_alone && process.threads.size() > 1 && with_.scope.is_live(process))
      with_.emitter.emit(Exit{process.number, thread.number});
  }
  if (stop.kind == Stop::Kind::exiting) return;
  if (process.threads.size() == 1) {
    const bool is_whole_process = !with_.options.scope.one_thread || !thread.is_exiting_alone;
    with_.emitter.emit(Exit{process.number,
                            is_whole_process ? std::nullopt : std::optional(thread.number),
                            exit_status_of(stop)});
    if (process.number == first_process && is_whole_process) outcome_ = stop;
  }
  forget(thread);
}

void Lifecycle::forget(Thread& thread) {
  const Process& process = *thread.process;
  with_.roster.remove(thread);
  if (process.threads.empty()) with_.roster.remove(process);
}

}  // namespace ripwalk::tracer
