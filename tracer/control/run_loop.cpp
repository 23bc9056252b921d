#include "tracer/control/run_loop.h"

#include <sched.h>

#include <algorithm>
#include <chrono>

namespace ripwalk::tracer {
namespace {

using namespace std::chrono_literals;
using Activity = Thread::Activity;
using Clock = std::chrono::steady_clock;

// Processes that run natively wait at each system call until their stop is seen.
constexpr uint64_t instructions_between_polls = 64;
// Asking /proc about more sleepers than this at every change of threads would outweigh the slice.
constexpr size_t most_sleepers_to_check = 32;

// How long a thread in the kernel may take to come to rest before the others go on without it.
Clock::duration patience_with(const Thread& thread, bool is_sleeper) {
  if (is_sleeper && thread.delivery) return 0s;
  const pid_t tid = thread.tracee.tid();
  switch (attach::state_of(tid)) {
    case 'R':
    case 't': return 1s;
    case 'Z': return tid == thread.process->pid ? 0s : 1s;  // a leader's end is reported last
    case 'D':
      if (is_sleeper) return 0s;
      if (thread.call && thread.call->role == Role::exec) return 1s;
      return thread.call && thread.call->role == Role::clone ? 0ms : 20ms;  // vfork
    default: return 0s;
  }
}

// The kernel reads the instruction before it starts a single step, so ripwalk would wait with it
// for a server to provide the page. This asks for the page instead (hazards/sleep_fuse).
bool waits_for_code(const Thread& thread) {
  const attach::ProcessMemory& memory = thread.process->memory;
  const Address rip = thread.registers.rip;
  return memory.absent_pages().needs_server({rip, rip + max_instruction_size}) &&
         !memory.read_value<std::array<uint8_t, max_instruction_size>>(rip) &&
         memory.absent_pages().awaits_answer();
}

}  // namespace

void RunLoop::proceed() {
  if (!with_.scheduler.sleepers().empty()) await_sleepers();
  if (with_.scheduler.can_go_on())
    advance(*with_.thread_table.find(with_.scheduler.current()));
  else
    change_threads();
}

void RunLoop::advance(Thread& thread) {
  was_active_ = true;
  with_.sweeper.note_turn(*thread.process);
  if (thread.pending_signal) {
    with_.determinism.before_saving_registers(thread);
    return dispatcher_.deliver_signal(thread);
  }
  if (waits_for_code(thread)) return with_.scheduler.spend(UINT64_MAX);
  with_.sweeper.sweep_if_due();
  KnownSite* site = next_site(thread);
  with_.scope.arrive(thread, site);
  if (with_.options.backtrace && thread.scope.showing != Showing::nothing && site &&
      (site->traits & trait::shown))
    thread.next_backtrace = with_.reporter.backtrace(thread);
  if (thread.call || (site && site->flow == Flow::system_call))
    make_system_call(thread);
  else
    run_user_code(thread, site);
}

KnownSite* RunLoop::next_site(Thread& thread) {
  Process& process = *thread.process;
  const auto look_up = [&] {
    return process.sites.at(thread.registers.rip, thread.tracee.architecture());
  };
  if (KnownSite* site = look_up()) return site;
  // Some code comes with no system call to tell of it, as when an executable stack grows.
  with_.mappings.refresh(process);
  return look_up();
}

void RunLoop::prepare_system_call(Thread& thread) {
  Process& process = *thread.process;
  may_have_woken_ = true;
  if (with_.thread_table.threads().size() == 1) with_.scheduler.renew();
  // Else a sleeper would spend its slice on a fast timer's handlers.
  with_.scheduler.spend(thread.mask.held() ? UINT64_MAX : 1);
  process.dispositions.repair(thread.tracee, process.memory, with_.waiter);
  if (!thread.call) thread.mask.disguise(thread.tracee);
}

void RunLoop::make_system_call(Thread& thread) {
  prepare_system_call(thread);
  dispatcher_.send_into_kernel(thread);
}

// A burst has run on to a call's entry, which saves a stop. The next wait reports that entry.
void RunLoop::follow_into_kernel(Thread& thread, const attach::Stop& entry) {
  thread.activity = Activity::in_kernel;
  with_.waiter.put_back(entry);
  with_.scope.arrive(thread, next_site(thread));
  prepare_system_call(thread);
  with_.scheduler.remove(thread.number);
}

void RunLoop::run_user_code(Thread& thread, KnownSite* site) {
  Process& process = *thread.process;
  const bool is_alone = with_.thread_table.threads().size() == 1;
  thread.mask.disguise(thread.tracee);
  with_.core.pin(thread.tracee.tid());
  const uint64_t budget =
      std::min(is_alone ? UINT64_MAX : with_.scheduler.left(), thread.mask.steady_for());
  const Progress progress = with_.engines.run(thread, site, budget);
  thread.mask.count(progress.instructions);
  if (!is_alone) with_.scheduler.spend(progress.instructions);
  if (thread.rseq.is_inside(process.memory, thread.registers.rip)) with_.scheduler.extend();

  if (progress.is_asleep)
    dispatcher_.leave_asleep(thread);
  else if (progress.stop && progress.stop->kind == attach::Stop::Kind::system_call)
    follow_into_kernel(thread, *progress.stop);
  else if (progress.stop)
    dispatcher_.handle(*progress.stop);
  else if (!with_.scope.is_tracing(process))
    dispatcher_.review(process.number);
  since_poll_ += progress.instructions;
  // The others' stops wait for the end of the slice, which is the same under both engines.
  if (since_poll_ >= instructions_between_polls &&
      !std::ranges::all_of(with_.thread_table.processes(), &Process::controlled))
    handle_ready_stops();
}

void RunLoop::change_threads() {
  // Taking whichever stop comes first is quicker, but two threads may be racing to theirs.
  const bool keeps_order = with_.options.deterministic && with_.thread_table.threads().size() > 1;
  if (!with_.scheduler.has_ready() && !keeps_order) return await_any();
  // A system call that doesn't block keeps its thread's turn.
  await_rest(with_.scheduler.current());
  if (with_.scheduler.can_go_on()) return;
  if (std::exchange(may_have_woken_, false)) await_all_woken();
  handle_ready_stops();
  if (with_.scheduler.has_ready())
    with_.scheduler.pass_turn();
  else if (!with_.thread_table.threads().empty())
    await_any();
}

void RunLoop::await_any() {
  if (const auto stop = with_.waiter.wait_for_any()) return dispatcher_.handle(*stop);
  if (with_.waiter.has_tracees() || with_.thread_table.threads().empty()) return;
  // As after an exec by a thread that isn't traced.
  const pid_t tid = with_.thread_table.threads().begin()->second.tracee.tid();
  dispatcher_.handle({tid, attach::Stop::Kind::vanished});
}

void RunLoop::await_rest(ThreadNumber number) {
  const Clock::time_point since = Clock::now();
  while (const Thread* thread = with_.thread_table.find(number)) {
    if (thread->activity != Activity::in_kernel && thread->activity != Activity::dying) return;
    if (const auto stop = with_.waiter.poll(thread->tracee.tid()))
      dispatcher_.handle(*stop);
    else if (const Clock::duration patience =
                 patience_with(*thread, with_.scheduler.sleepers().contains(number));
             Clock::now() - since >= patience)
      return;
    else
      sched_yield();
  }
}

void RunLoop::await_all_woken() {
  std::vector<ThreadNumber> sleepers;
  for (const auto& [number, thread] : with_.thread_table.threads())
    if (thread.activity == Activity::in_kernel && thread.process->controlled)
      sleepers.push_back(number);
  if (sleepers.size() > most_sleepers_to_check) return;
  for (const ThreadNumber number : sleepers) await_rest(number);
}

// One that has been woken finishes its instruction at once, so no other may run before it has.
void RunLoop::await_sleepers() {
  for (const ThreadNumber number : std::set(with_.scheduler.sleepers())) await_rest(number);
}

void RunLoop::handle_ready_stops() {
  since_poll_ = 0;
  // Threads that run natively could keep this going for ever.
  for (size_t left = with_.thread_table.threads().size() + 1; left > 0; --left) {
    const auto stop = with_.waiter.poll();
    if (!stop) return;
    dispatcher_.handle(*stop);
  }
}

}  // namespace ripwalk::tracer
