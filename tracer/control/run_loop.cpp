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
// While all other threads sleep, bursts pass the ends of about this many slices. A thread that is
// woken from outside, as by a timer, waits that long.
constexpr uint64_t unrivalled_slices = 32;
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
  if (!scheduler_.sleepers().empty()) await_sleepers();
  if (scheduler_.can_go_on())
    advance(*thread_table_.find(scheduler_.current()));
  else
    change_threads();
}

void RunLoop::advance(Thread& thread) {
  was_active_ = true;
  sweeper_.note_turn(*thread.process);
  if (thread.pending_signal) return dispatcher_.deliver_signal(thread);
  if (waits_for_code(thread)) return scheduler_.spend(UINT64_MAX);
  sweeper_.sweep_if_due();
  KnownSite* site = arrivals_.before_turn(thread);
  // What a sleeper has done so far is recorded only when it wakes.
  if (scheduler_.sleepers().empty()) imager_.catch_up(thread);
  if (!thread.call && (!site || site->flow != Flow::system_call))
    return run_user_code(thread, site);
  prepare_system_call(thread);
  placer_.send_into_kernel(thread);
}

void RunLoop::prepare_system_call(Thread& thread) {
  Process& process = *thread.process;
  scheduler_.note_woken(Scheduler::Woken::all_but_futex_waiters);
  if (thread_table_.threads().size() == 1) scheduler_.renew();
  // End the slice if signals are held, or a sleeper would spend it on a fast timer's handlers.
  scheduler_.spend(thread.mask.held() ? UINT64_MAX : 1);
  process.dispositions.repair(thread.tracee, process.memory, waiter_);
  if (!thread.call) thread.mask.disguise(thread.tracee);
}

// A burst has run on to a call's entry, which saves a stop. The next wait reports that entry.
void RunLoop::follow_into_kernel(Thread& thread, const attach::Stop& entry) {
  thread.activity = Activity::in_kernel;
  waiter_.put_back(entry);
  // No other thread was ready, so a slice that ended just before the call would have been renewed.
  if (scheduler_.left() == 0) scheduler_.renew();
  arrivals_.before_turn(thread);
  prepare_system_call(thread);
  scheduler_.remove(thread.number);
}

void RunLoop::run_user_code(Thread& thread, KnownSite* site) {
  Process& process = *thread.process;
  const bool is_alone = thread_table_.threads().size() == 1;
  thread.mask.disguise(thread.tracee);
  const bool runs_on = !is_alone && has_no_rival();
  const uint64_t budget =
      std::min(is_alone || runs_on ? UINT64_MAX : scheduler_.left(), thread.mask.steady_for());
  const Progress progress = engines_.run(thread, site, budget);
  thread.mask.count(progress.instructions);
  if (runs_on) {
    scheduler_.spend_slices(progress.instructions);
    unrivalled_ += progress.instructions;
  } else if (!is_alone) {
    scheduler_.spend(progress.instructions);
  }
  if (thread.rseq.is_inside(process.memory, thread.registers.rip)) scheduler_.extend();

  if (progress.is_asleep)
    dispatcher_.leave_asleep(thread);
  else if (progress.stop && progress.stop->kind == attach::Stop::Kind::system_call)
    follow_into_kernel(thread, *progress.stop);
  else if (progress.stop)
    dispatcher_.handle(*progress.stop);
  else
    placer_.review_after_turn(process);
  since_poll_ += progress.instructions;
  // The others' stops wait for the end of the slice, which is the same under both engines.
  if (since_poll_ >= instructions_between_polls &&
      !std::ranges::all_of(thread_table_.processes(), &Process::controlled))
    handle_ready_stops();
}

void RunLoop::change_threads() {
  // Taking whichever stop comes first is quicker, but two threads may be racing to theirs.
  const bool keeps_order = options_.deterministic && thread_table_.threads().size() > 1;
  if (!scheduler_.has_ready() && !keeps_order) return await_any();
  // A system call that doesn't block keeps its thread's turn.
  await_rest(scheduler_.current());
  if (scheduler_.can_go_on()) return;
  if (scheduler_.woken() != Scheduler::Woken::nobody) await_all_woken();
  unrivalled_ = 0;
  handle_ready_stops();
  if (scheduler_.has_ready())
    scheduler_.pass_turn();
  else if (!thread_table_.threads().empty())
    await_any();
}

void RunLoop::await_any() {
  if (const auto stop = waiter_.wait_for_any()) return dispatcher_.handle(*stop);
  if (waiter_.has_tracees() || thread_table_.threads().empty()) return;
  // As after an exec by a thread that isn't traced.
  const pid_t tid = thread_table_.threads().begin()->second.tracee.tid();
  dispatcher_.handle({tid, attach::Stop::Kind::vanished});
}

void RunLoop::await_rest(ThreadNumber number) {
  const Clock::time_point since = Clock::now();
  while (const Thread* thread = thread_table_.find(number)) {
    if (thread->activity != Activity::in_kernel && thread->activity != Activity::dying) return;
    if (const auto stop = waiter_.poll(thread->tracee.tid()))
      dispatcher_.handle(*stop);
    else if (const Clock::duration patience =
                 patience_with(*thread, scheduler_.sleepers().contains(number));
             Clock::now() - since >= patience)
      return;
    else
      sched_yield();
  }
}

bool RunLoop::may_be_woken(const Thread& thread) const {
  return thread.activity == Activity::in_kernel && thread.process->controlled &&
         (scheduler_.woken() == Scheduler::Woken::anybody || !thread.call ||
          thread.call->name() != "futex");
}

// Whether the end of its slice would only give the running thread another.
bool RunLoop::has_no_rival() {
  if (unrivalled_ >= unrivalled_slices * scheduler_.slice()) return false;
  if (!scheduler_.has_one_ready() || scheduler_.woken() == Scheduler::Woken::anybody) return false;
  if (scheduler_.woken() == Scheduler::Woken::nobody) return true;
  for (const auto& [number, thread] : thread_table_.threads())
    if (may_be_woken(thread)) return false;
  scheduler_.forget_woken();
  return true;
}

void RunLoop::await_all_woken() {
  std::vector<ThreadNumber> sleepers;
  for (const auto& [number, thread] : thread_table_.threads())
    if (may_be_woken(thread)) sleepers.push_back(number);
  scheduler_.forget_woken();
  if (sleepers.size() > most_sleepers_to_check) return;
  for (const ThreadNumber number : sleepers) await_rest(number);
}

// A woken sleeper finishes its instruction at once, so no other thread may run until it has.
void RunLoop::await_sleepers() {
  for (const ThreadNumber number : std::set(scheduler_.sleepers())) await_rest(number);
}

void RunLoop::handle_ready_stops() {
  since_poll_ = 0;
  // Threads that run natively could keep this going for ever.
  for (size_t left = thread_table_.threads().size() + 1; left > 0; --left) {
    const auto stop = waiter_.poll();
    if (!stop) return;
    dispatcher_.handle(*stop);
  }
}

}  // namespace ripwalk::tracer
