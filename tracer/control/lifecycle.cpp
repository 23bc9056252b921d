#include "tracer/control/lifecycle.h"

#include <elf.h>
#include <fmt/format.h>
#include <sched.h>
#include <spdlog/spdlog.h>

#include <chrono>

#include "abi/syscalls/names.h"
#include "attach/inheritance.h"
#include "attach/seize.h"
#include "model/error.h"
#include "x86/cpu.h"

namespace ripwalk::tracer {
namespace {

using attach::Stop;

constexpr ProcessNumber first_process{1};

// A parent reports its child within microseconds, if it ever does.
constexpr uint32_t most_ticks_for_parent = 50;

pid_t process_of(pid_t tid) {
  return attach::status_of(tid).value_or(attach::ThreadStatus{}).process;
}

bool shares_memory(const Thread& parent) {
  if (!parent.call) return true;
  const SyscallRequest& request = parent.call->request;
  const std::string& name = parent.call->name();
  if (name == "clone3")
    return parent.process->memory.read_value<uint64_t>({request.args[0]}).value_or(0) & CLONE_VM;
  return name == "vfork" || (name == "clone" && (request.args[0] & CLONE_VM));
}

// Under --deterministic only the ids in the program's own namespace are the same in every run.
pid_t shown_id(pid_t tid, const TraceOptions& options) {
  return options.deterministic ? attach::inner_id_of(tid) : tid;
}

// A thread that another's exec kills reports an exit with 0, as after another's exit_group(0). But
// only after an exec does a thread outlive the process's memory.
bool was_killed_by_exec(const Process& process, const Stop& death) {
  if (death.kind != Stop::Kind::exited || death.exit_code != 0) return false;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (true) {
    const bool has_memory =
        process.memory.read_value<uint8_t>(process.random_bytes.start).has_value();
    if (!attach::has_live_thread(process.pid)) return false;
    if (!has_memory || std::chrono::steady_clock::now() >= deadline) return true;
    sched_yield();
  }
}

void learn_thread(Thread& thread) {
  thread.tracee.fetch();
  thread.trap_flag.learn(thread.tracee);
  thread.rseq.learn(thread.tracee);
  thread.load_registers();
}

}  // namespace

ExitStatus exit_status_of(const Stop& death) {
  if (death.kind == Stop::Kind::killed) return {.signal = abi::signal_name(death.signal)};
  if (death.kind == Stop::Kind::exited) return {.code = death.exit_code};
  return {};
}

Process& Lifecycle::new_image(ProcessNumber number, pid_t pid, pid_t tid,
                              Architecture architecture) {
  const Scope& scope = with_.options.scope;
  const auto auxiliary = [&](uint64_t type) {
    return attach::auxiliary_value(tid, architecture, type);
  };
  const auto use = scope.reach == Scope::Reach::executable ? symbols::DebugInfoUse::executable
                                                           : symbols::DebugInfoUse::everywhere;
  Process& process = with_.thread_table.processes().emplace_back(
      number, pid, tid, CodeMap(with_.binaries, use),
      Places(scope, with_.names, {auxiliary(AT_ENTRY), auxiliary(AT_BASE)}), with_.sites);
  process.architecture = architecture;
  if (const Address random = auxiliary(AT_RANDOM); random.value)
    process.random_bytes = {random, random + 16};
  // A copy, so that the files are still news to the process afterwards.
  CodeMap files = process.code;
  files.refresh(tid, process.memory);
  process.executable = files.names().file_at(auxiliary(AT_ENTRY));
  process.expects_own_tracer = process.executable && OwnTracer::is_expected_in(*process.executable);
  return process;
}

void Lifecycle::send_header(Header header, const Process& process, pid_t tid) {
  if (process.executable) header.build_id = process.executable->module().build_id;
  header.architecture = process.architecture;
  header.program = attach::executable_of(tid);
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
  Thread& thread = with_.thread_table.add_thread(thread_number, process, tracee.tid());
  learn_thread(thread);
  thread.mask.learn(thread.tracee);
  // The kernel keeps a program that its user may run but not read from being looked into.
  if (!process.memory.is_open()) process.window = Window::closed;
  return thread;
}

Stop Lifecycle::adopt_launched(const attach::Launched& launched, Header header) {
  launched_ = launched;
  header.aslr = launched.aslr;
  const pid_t pid = launched.pid;
  attach::Tracee tracee(pid);
  const Stop stop = leave_exec(tracee);
  Thread& thread = start_image(with_.thread_table.next_process_number(),
                               with_.thread_table.next_thread_number(), tracee);
  Process& process = *thread.process;
  if (!stop.is_death() && !process.memory.is_open())
    throw Error(
        fmt::format("can't read the memory of {}; make the file readable, or run ripwalk with sudo",
                    header.argv.front()));
  send_header(std::move(header), process, pid);
  announce(thread);
  with_.scope.begin_image(process);
  with_.determinism.prepare_image(thread);
  return stop;
}

ThreadTable Lifecycle::stand_ins_for(pid_t pid) {
  ThreadTable thread_table;
  Process& process = thread_table.processes().emplace_back(
      ProcessNumber{}, pid, pid, CodeMap(with_.binaries, {}),
      Places(with_.options.scope, with_.names, {}), with_.sites);
  for (const pid_t tid : attach::threads_of(pid))
    thread_table.add_thread(thread_table.next_thread_number(), process, tid);
  return thread_table;
}

void Lifecycle::adopt_running(pid_t pid, const std::vector<pid_t>& threads, Header header) {
  Process& process = new_image(with_.thread_table.next_process_number(), pid, threads.front(),
                               attach::architecture_of(threads.front()));
  header.argv = attach::arguments_of(threads.front());
  header.aslr = attach::has_aslr(threads.front());
  send_header(std::move(header), process, threads.front());
  if (attach::has_userfaultfd(threads.front()))
    process.memory.absent_pages().note_userfaultfd(threads.front());
  add_running(process, threads);
  with_.scope.begin_image(process);
}

bool Lifecycle::adopt_missed_threads(pid_t pid) {
  const auto process = std::ranges::find(with_.thread_table.processes(), pid, &Process::pid);
  if (process == with_.thread_table.processes().end()) return false;
  const std::vector<pid_t> missed = attach::seize_threads(pid, std::nullopt);
  add_running(*process, missed);
  return !missed.empty();
}

void Lifecycle::add_running(Process& process, const std::vector<pid_t>& threads) {
  for (const pid_t tid : threads) {
    Thread& thread =
        with_.thread_table.add_thread(with_.thread_table.next_thread_number(), process, tid);
    thread.is_new = thread.runs_freely = true;
    announce(thread);
  }
}

std::optional<Stop> Lifecycle::follow_birth(Thread& parent) {
  const pid_t tid = parent.tracee.event_tid();
  if (tid == 0) return std::nullopt;
  const auto early = early_.extract(tid);
  const Stop first = early ? early.mapped().stop : with_.waiter.wait_for(tid);
  if (first.is_death()) return std::nullopt;

  const bool is_thread = process_of(tid) == parent.process->pid;
  if (with_.options.scope.one_thread || (!is_thread && !follows_child(tid))) {
    parent.mask.impose_on(attach::Tracee(tid));
    release_child(attach::Tracee(tid));
    return std::nullopt;
  }
  Thread& child = is_thread ? with_.thread_table.add_thread(with_.thread_table.next_thread_number(),
                                                            *parent.process, tid)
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

bool Lifecycle::follows_child(pid_t pid) {
  if (!with_.options.scope.follow_forks || with_.emitter.ending()) return false;
  if (attach::ProcessMemory(pid).is_open()) return true;
  spdlog::warn(
      "can't read the memory of child {}, so it isn't traced; if the program is not dumpable, run "
      "ripwalk with sudo",
      pid);
  has_released_in_scope_ = true;
  return false;
}

Thread& Lifecycle::adopt_child(Thread& parent, pid_t pid) {
  const Process& model = *parent.process;
  Process& process = with_.thread_table.processes().emplace_back(
      with_.thread_table.next_process_number(), pid, pid, model.code, model.places, with_.sites);
  process.architecture = model.architecture;
  process.executable = model.executable;
  for (const attach::Mapping& mapping : process.code.mappings().all())
    process.memory.absent_pages().note_mapping(pid, mapping);
  if (model.memory.absent_pages().has_userfaultfd())
    process.memory.absent_pages().note_userfaultfd(pid);
  process.expects_own_tracer = model.expects_own_tracer;
  process.window = model.window;
  process.random_bytes = model.random_bytes;
  process.reported_mappings = model.reported_mappings;
  process.has_unreported_mappings = model.has_unreported_mappings;
  process.shares_memory = shares_memory(parent);
  with_.emitter.emit(
      Fork{parent.number, model.number, process.number, shown_id(pid, with_.options)});
  return with_.thread_table.add_thread(with_.thread_table.next_thread_number(), process, pid);
}

void Lifecycle::release_child(attach::Tracee child) {
  if (launched_.turned_aslr_off) attach::restore_aslr(child, with_.waiter);
  child.detach();
}

void Lifecycle::begin_release(Process& process) {
  if (with_.scope.is_live(process)) {
    has_released_in_scope_ = true;
    spdlog::info(
        "process {} is about to trace itself, as a leak check does, so its trace ends here",
        static_cast<uint32_t>(process.number));
  }
  with_.scope.stop_showing(process);
  process.window = Window::closed;
  process.is_released = true;
  has_released_launched_ |= process.pid == launched_.pid;
}

void Lifecycle::follow_stranger(const Stop& stop) {
  if (awaits_released() && stop.tid == launched_.child) {
    with_.emitter.emit(Exit{first_process, std::nullopt, exit_status_of(stop)});
    outcome_ = stop;
  }
  // A dead child's id may be given to another.
  if (stop.is_death())
    early_.erase(stop.tid);
  else
    early_[stop.tid] = {stop};
}

void Lifecycle::tick() {
  std::vector<pid_t> orphans;
  for (auto& [tid, early] : early_)
    if (++early.ticks >= most_ticks_for_parent && process_of(tid) == tid) orphans.push_back(tid);
  for (const pid_t pid : orphans) {
    early_.erase(pid);
    has_released_in_scope_ |= with_.options.scope.follow_forks;
    release_child(attach::Tracee(pid));
  }
}

void Lifecycle::release_early() {
  for (const auto& [tid, early] : std::exchange(early_, {})) release_child(attach::Tracee(tid));
}

Stop Lifecycle::follow_exec(pid_t pid) {
  attach::Tracee tracee(pid);
  Thread* caller = with_.thread_table.find(tracee.event_tid());
  if (!caller) caller = with_.thread_table.find(pid);
  require(caller, "an exec comes from a traced thread");
  Process& old = *caller->process;
  const ThreadNumber thread_number = caller->number;
  const ProcessNumber number = old.number;
  with_.system_calls.record_unfinished(*caller);
  with_.scope.stop_showing(old);
  while (!old.threads.empty()) with_.thread_table.remove(*old.threads.back());
  with_.thread_table.remove(old);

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
  const bool is_usurped = with_.options.scope.one_thread && !thread.is_exiting_alone &&
                          (stop.kind == Stop::Kind::vanished || was_killed_by_exec(process, stop));
  const bool ends_alone = is_usurped || (with_.options.scope.one_thread && thread.is_exiting_alone);
  // The end of a leader is reported only after that of all the other threads, traced or not.
  if (stop.kind == Stop::Kind::exiting && !(ends_alone && stop.tid == process.pid)) return;
  if (process.threads.size() == 1) {
    with_.emitter.emit(Exit{process.number,
                            ends_alone ? std::optional(thread.number) : std::nullopt,
                            is_usurped ? ExitStatus{} : exit_status_of(stop)});
    if (process.number == first_process && !ends_alone) outcome_ = stop;
  }
  forget(thread);
}

void Lifecycle::forget(Thread& thread) {
  const Process& process = *thread.process;
  with_.thread_table.remove(thread);
  if (process.threads.empty()) with_.thread_table.remove(process);
}

}  // namespace ripwalk::tracer
