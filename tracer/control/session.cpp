#include "tracer/control/session.h"

#include <fmt/format.h>
#include <sched.h>
#include <spdlog/spdlog.h>

#include "attach/seize.h"
#include "model/error.h"

namespace ripwalk::tracer {
namespace {

using namespace std::chrono_literals;
using attach::OwnSignals;
using Activity = Thread::Activity;

// A process that was found running has clients waiting on all its threads.
constexpr uint64_t attached_slice = 2'000;
constexpr uint64_t launched_slice = 20'000;
// Processes that run natively wait at each system call until their stop is seen.
constexpr uint64_t instructions_between_polls = 64;
// Asking /proc about more sleepers than this at every change of threads would outweigh the slice.
constexpr size_t most_sleepers_to_check = 32;
constexpr auto patience_on_leaving = 2s;

}  // namespace

Session::Session(const TraceOptions& options, EventSink& sink, Origin origin)
    : options_(options),
      origin_(origin),
      scheduler_(origin == Origin::attached ? attached_slice : launched_slice),
      emitter_(sink, options.scope.max_steps),
      namer_(emitter_, library_, options.syntax),
      reporter_(emitter_, options.syntax),
      mappings_(emitter_),
      scope_(options.scope, roster_, emitter_, namer_, reporter_, mappings_),
      recorder_(emitter_, namer_, scope_),
      determinism_(options),
      system_calls_(emitter_, recorder_, scope_, mappings_, determinism_),
      signals_(waiter_, emitter_, reporter_, scope_, mappings_, system_calls_),
      lifecycle_({options, waiter_, library_, names_, roster_, emitter_, scope_, system_calls_,
                  determinism_}),
      engines_(options, {waiter_, recorder_, scope_, determinism_}),
      dispatcher_({options, waiter_, roster_, scheduler_, scope_, reporter_, lifecycle_,
                   system_calls_, signals_}) {}

Session::~Session() {
  try {
    leave();
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
  }
}

void Session::launch(const std::string& path, const attach::LaunchOptions& options) {
  const auto pids = options_.deterministic ? attach::Pids::repeatable : attach::Pids::ordinary;
  const attach::Launched launched = attach::launch(path, options, pids, waiter_);
  own_signals_.emplace();
  OwnSignals::disregard(pid_ = launched.pid);
  dispatcher_.handle(lifecycle_.adopt_launched(pid_, {.argv = options.argv, .aslr = launched.aslr},
                                               launched.turned_aslr_off));
}

void Session::attach(pid_t pid, std::optional<pid_t> only) {
  own_signals_.emplace([this] {
    emitter_.abandon();
    leave();
  });
  const attach::Seized seized = attach::seize_process(pid, only);
  lifecycle_.adopt_running(pid_ = seized.process, seized.threads, {.attached = true});
  for (size_t i = 1; i <= seized.threads.size(); ++i) await_rest(ThreadNumber(i));
  emitter_.flush();
  for (const std::string& function : options_.scope.functions)
    if (!names_.was_found(function))
      spdlog::warn("{}; waiting for it to be loaded",
                   names_.explain_missing("--function", function));
}

TraceResult Session::run() {
  while (!is_done()) {
    if (scheduler_.can_go_on())
      advance(*roster_.find(scheduler_.current()));
    else
      change_threads();
  }
  leave();
  return finish();
}

bool Session::is_done() {
  if (OwnSignals::take_tick()) keep_time();
  if (OwnSignals::leave_request()) emitter_.end(End::Reason::interrupted);
  if (origin_ == Origin::attached && scope_.has_reached_to()) emitter_.end(End::Reason::to);
  if (roster_.threads().empty()) return true;
  if (!emitter_.ending()) return false;
  // A launched program stays attached, for its exit status and for a crash's backtrace.
  if (origin_ == Origin::attached || lifecycle_.outcome()) return true;
  if (!std::exchange(has_wound_down_, true)) {
    scope_.stop_showing_all();
    emitter_.flush();
    review_all();
  }
  return roster_.threads().empty();
}

void Session::advance(Thread& thread) {
  Process& process = *thread.process;
  const ProcessNumber process_number = process.number;
  idle_ticks_ = 0;
  if (thread.pending_signal) return dispatcher_.handle(signals_.deliver(thread));

  const Architecture architecture = thread.tracee.architecture();
  KnownSite* site = process.sites.at(thread.registers.rip, architecture);
  if (!site) {
    mappings_.refresh(process);
    site = process.sites.at(thread.registers.rip, architecture);
  }
  scope_.arrive(thread, site);
  if (options_.backtrace && thread.scope.showing != Showing::nothing && site &&
      (site->traits & trait::shown))
    thread.next_backtrace = reporter_.backtrace(thread);

  const bool is_alone = roster_.threads().size() == 1;
  if (is_alone) scheduler_.renew();
  if (thread.call || (site && site->flow == Flow::system_call)) {
    may_have_woken_ = true;
    scheduler_.spend(1);
    system_call_count_ += !thread.call;
    process.dispositions.repair(thread.tracee, process.memory, waiter_);
    return dispatcher_.send_into_kernel(thread);
  }

  thread.mask.disguise(thread.tracee);
  const uint64_t budget =
      std::min(is_alone ? UINT64_MAX : scheduler_.left(), thread.mask.steady_for());
  const Progress progress = engines_.run(thread, site, budget);
  thread.mask.count(progress.instructions);
  if (!is_alone) scheduler_.spend(progress.instructions);
  if (thread.rseq.is_inside(process.memory, thread.registers.rip)) scheduler_.extend();
  if (progress.stop)
    dispatcher_.handle(*progress.stop);
  else if (!scope_.is_tracing(process))
    dispatcher_.review(process_number);
  if (roster_.processes().size() > 1 &&
      (since_poll_ += progress.instructions) >= instructions_between_polls)
    handle_ready_stops();
}

void Session::change_threads() {
  if (!scheduler_.has_ready()) {
    if (const auto stop = waiter_.wait_for_any()) dispatcher_.handle(*stop);
    return;
  }
  // A system call that doesn't block keeps its thread's turn.
  await_rest(scheduler_.current());
  if (scheduler_.can_go_on()) return;
  if (std::exchange(may_have_woken_, false)) await_all_woken();
  handle_ready_stops();
  scheduler_.pass_turn();
}

// Waits until a thread in the kernel has stopped, ended or gone to sleep, so that how quick the
// kernel is doesn't decide who runs next.
void Session::await_rest(ThreadNumber number) {
  const Clock::time_point since = Clock::now();
  while (const Thread* thread = roster_.find(number)) {
    if (thread->activity != Activity::in_kernel && thread->activity != Activity::dying) return;
    const pid_t tid = thread->tracee.tid();
    if (const auto stop = waiter_.poll(tid)) {
      dispatcher_.handle(*stop);
      continue;
    }
    const char state = attach::state_of(tid);
    const bool is_in_vfork = thread->call && thread->call->role == Role::clone;
    const bool is_reportable = state == 't' || (state == 'Z' && tid != thread->process->pid);
    const auto patience = state == 'R' || is_reportable  ? 1s
                          : state == 'D' && !is_in_vfork ? 20ms
                                                         : 0ms;
    if (Clock::now() - since >= patience) return;
    sched_yield();
  }
}

void Session::await_all_woken() {
  std::vector<ThreadNumber> sleepers;
  for (const auto& [number, thread] : roster_.threads())
    if (thread.activity == Activity::in_kernel && thread.process->controlled)
      sleepers.push_back(number);
  if (sleepers.size() > most_sleepers_to_check) return;
  for (const ThreadNumber number : sleepers) await_rest(number);
}

void Session::handle_ready_stops() {
  since_poll_ = 0;
  // Threads that run natively could keep this going for ever.
  for (size_t left = roster_.threads().size() + 1; left > 0; --left) {
    const auto stop = waiter_.poll();
    if (!stop) return;
    dispatcher_.handle(*stop);
  }
}

void Session::review_all() {
  std::vector<ProcessNumber> numbers;
  for (const Process& process : roster_.processes()) numbers.push_back(process.number);
  for (const ProcessNumber number : numbers) dispatcher_.review(number);
}

void Session::keep_time() {
  const double limit = options_.scope.duration;
  if (limit > 0 && Clock::now() - started_ >= std::chrono::duration<double>(limit))
    emitter_.end(End::Reason::duration);
  emitter_.flush();
  if (options_.on_progress) options_.on_progress(emitter_.steps());
  if (origin_ == Origin::launched)
    pass_on_signals();
  else if (++idle_ticks_ == 500ms / OwnSignals::tick_period)
    say_if_all_blocked();
}

// A signal for ripwalk is meant for the program, unless it went to their process group and so has
// reached the program by itself.
void Session::pass_on_signals() {
  const attach::SignalSet received = signals_.take_received();
  const attach::SignalSet due = unanswered_[1] & ~received;
  unanswered_ = {OwnSignals::take_sent() & ~received & ~lately_received_,
                 unanswered_[0] & ~received};
  lately_received_ = received;
  if (due && lifecycle_.outcome()) return emitter_.end(End::Reason::interrupted);
  for (int signal = 1; signal < NSIG; ++signal)
    if (due & attach::signal_set(signal)) kill(pid_, signal);
}

void Session::say_if_all_blocked() {
  std::map<std::string, std::vector<uint32_t>> by_call;
  for (const auto& [number, thread] : roster_.threads()) {
    const bool is_stopped = thread.activity == Activity::listening;
    if (!is_stopped && !thread.call && thread.activity != Activity::dying) return;
    if (is_stopped || thread.call)
      by_call[is_stopped ? "a group stop" : thread.call->name()].push_back(
          static_cast<uint32_t>(number));
  }
  std::vector<std::string> parts;
  parts.reserve(by_call.size());
  for (const auto& [call, threads] : by_call)
    parts.push_back(fmt::format("thread {} in {}", fmt::join(threads, ", "), call));
  if (!std::exchange(has_said_blocked_, true))
    spdlog::info("all threads are blocked ({}); waiting for them, Ctrl-C leaves",
                 fmt::join(parts, "; "));
}

void Session::leave() {
  if (!roster_.threads().empty()) emitter_.end(End::Reason::interrupted);
  scope_.stop_showing_all();
  // A thread that nothing can wake is let go by the kernel when ripwalk ends.
  const auto is_held = [](const auto& entry) { return entry.second.activity != Activity::dying; };
  for (const auto writes : {Dispatcher::Writes::finish, Dispatcher::Writes::cut_short}) {
    dispatcher_.start_leaving(writes);
    const Clock::time_point deadline = Clock::now() + patience_on_leaving;
    while (std::ranges::any_of(roster_.threads(), is_held) && Clock::now() < deadline)
      if (const auto stop = waiter_.wait_for_any()) dispatcher_.handle(*stop);
  }
  lifecycle_.release_early();
}

TraceResult Session::finish() {
  TraceResult result;
  ExitStatus status;
  if (const auto& death = lifecycle_.outcome()) {
    status = exit_status_of(*death);
    result.exit_status =
        death->kind == attach::Stop::Kind::killed ? 128 + death->signal : death->exit_code;
  }
  const End::Reason reason = scope_.has_reached_to() ? End::Reason::to
                             : status.signal.empty() ? End::Reason::exit
                                                     : End::Reason::signal;
  result.end = emitter_.finish(reason, status);
  engines_.summarize(result);
  result.executed += system_call_count_;
  result.stepped += system_call_count_;
  if (result.end.reason != End::Reason::failure) names_.check_all_found(options_.scope);
  return result;
}

}  // namespace ripwalk::tracer
