#include "tracer/control/session.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "attach/debug_registers.h"
#include "attach/protected_child.h"
#include "attach/refusal.h"
#include "attach/seize.h"
#include "model/error.h"
#include "tracer/burst/engine.h"
#include "tracer/control/rescue.h"

namespace ripwalk::tracer {
namespace {

using namespace std::chrono_literals;
using attach::OwnSignals;
using Activity = Thread::Activity;

// A process that was found running has clients waiting on all its threads.
constexpr Pace attached_pace{.slice = 2'000, .steps_before_bursts = 2'000};
constexpr Pace launched_pace{.slice = 20'000, .steps_before_bursts = 10'000};

constexpr auto patience_on_leaving = 2s;

// The kernel would detach it with these still in place.
bool has_changes_to_undo(const Thread& thread) {
  const Process& process = *thread.process;
  return thread.step || thread.cut_transfer || thread.tracee.has_breakpoints() ||
         !thread.mask.is_revealed() || process.dispositions.needs_repair() ||
         (process.bursts && process.bursts->is_installed());
}

}  // namespace

Session::Session(const TraceOptions& options, EventSink& sink, Origin origin)
    : origin_(origin),
      with_(options, sink, origin == Origin::attached ? attached_pace : launched_pace) {}

Session::~Session() {
  if (!has_left_) rescue_threads();
}

void Session::launch(const std::string& path, const attach::LaunchOptions& options) {
  attach::debug_registers_work();
  const auto pids = with_.options.deterministic ? attach::Pids::repeatable : attach::Pids::ordinary;
  const attach::Launched& launched = with_.launched =
      attach::launch(path, options, pids, with_.waiter);
  own_signals_.emplace();
  descriptor_limit_.emplace();
  with_.core.allow();
  OwnSignals::disregard(pid_ = launched.pid);
  dispatcher_.handle(with_.images.adopt_launched(launched, {.argv = options.argv}));
}

void Session::attach(pid_t pid, std::optional<pid_t> only) {
  own_signals_.emplace([this] { rescue_threads(); });
  descriptor_limit_.emplace();
  attach::debug_registers_work();
  pid_ = attach::process_to_seize(pid, only);
  stand_ins_ = with_.images.stand_ins_for(pid_);
  const std::vector<pid_t> threads = attach::seize_threads(pid_, only);
  if (threads.empty()) throw Error(attach::explain_attach_refusal(only.value_or(pid), ESRCH));
  with_.images.adopt_running(pid_, threads, {.attached = true});
  stand_ins_ = {};
  meet_threads(only);
  with_.emitter.flush();
  for (const std::string& function : with_.options.scope.functions)
    if (!with_.names.was_found(function))
      spdlog::warn("{}; waiting for it to be loaded",
                   with_.names.explain_missing("--function", function));
}

// A clone that began before its caller was seized has ended once that caller has come to rest.
void Session::meet_threads(std::optional<pid_t> only) {
  do {
    std::vector<ThreadNumber> unmet;
    for (const auto& [number, thread] : with_.thread_table.threads())
      if (thread.is_new) unmet.push_back(number);
    for (const ThreadNumber number : unmet) run_loop_.await_rest(number);
  } while (!only && with_.images.adopt_missed_threads(pid_));
}

void Session::rescue_threads() {
  rescue(stand_ins_.threads().empty() ? with_.thread_table : stand_ins_, with_.waiter,
         [] { attach::end_command(OwnSignals::crash_status); });
}

TraceResult Session::run() {
  // Whoever has attached is waiting to see that it works.
  if (origin_ == Origin::attached && with_.scheduler.has_ready()) {
    with_.scheduler.pass_turn();
    run_loop_.proceed();
    with_.emitter.flush();
  }
  while (!is_done()) run_loop_.proceed();
  leave();
  if (origin_ == Origin::launched) release_last_orphans();
  has_left_ = true;
  return finish();
}

bool Session::is_done() {
  if (OwnSignals::take_tick()) keep_time();
  if (OwnSignals::leave_request()) with_.emitter.end(End::Reason::interrupted);
  if (origin_ == Origin::attached && with_.scope.has_reached_to())
    with_.emitter.end(End::Reason::to);
  if (with_.thread_table.threads().empty()) return !with_.exits.awaits_released();
  if (!with_.emitter.ending()) return false;
  // A launched program stays attached, for its exit status and for a crash's backtrace.
  if (origin_ == Origin::attached || with_.exits.outcome()) return true;
  if (!std::exchange(has_wound_down_, true)) {
    with_.scope.stop_showing_all();
    with_.emitter.flush();
    review_all();
  }
  return with_.thread_table.threads().empty() && !with_.exits.awaits_released();
}

void Session::review_all() {
  std::vector<ProcessNumber> numbers;
  for (const Process& process : with_.thread_table.processes()) numbers.push_back(process.number);
  for (const ProcessNumber number : numbers) dispatcher_.review(number);
}

void Session::keep_time() {
  const double limit = with_.options.scope.duration;
  if (limit > 0 && Clock::now() - started_ >= std::chrono::duration<double>(limit))
    with_.emitter.end(End::Reason::duration);
  with_.emitter.flush();
  with_.core.tick();
  with_.births.tick();
  with_.sweeper.tick();
  if (with_.options.on_progress) with_.options.on_progress(with_.emitter.steps());
  const bool is_busy = run_loop_.take_activity();
  if (origin_ == Origin::launched) {
    pass_on_signals();
    job_control_.tick(with_.thread_table, pid_, is_busy);
  } else if (is_busy) {
    idle_ticks_ = 0;
  } else if (++idle_ticks_ == 500ms / OwnSignals::tick_period) {
    say_if_all_blocked();
  }
}

void Session::pass_on_signals() {
  const attach::SignalSet due = relay_.tick(OwnSignals::take_sent(), with_.signals.take_received());
  if (with_.exits.outcome()) {
    if (due & ~attach::signal_set(SIGTSTP, SIGCONT)) with_.emitter.end(End::Reason::interrupted);
    return;
  }
  for (int signal = 1; signal < NSIG; ++signal)
    if (due & attach::signal_set(signal)) kill(pid_, signal);
}

void Session::say_if_all_blocked() {
  std::map<std::string, std::vector<uint32_t>> by_call;
  for (const auto& [number, thread] : with_.thread_table.threads()) {
    if (thread.activity == Activity::dying) continue;
    const std::string wait = thread.activity == Activity::listening        ? "a group stop"
                             : with_.scheduler.sleepers().contains(number) ? "a page fault"
                             : thread.call                                 ? thread.call->name()
                                                                           : "";
    if (wait.empty()) return;
    by_call[wait].push_back(static_cast<uint32_t>(number));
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
  if (!with_.thread_table.threads().empty()) with_.emitter.end(End::Reason::interrupted);
  with_.scope.stop_showing_all();
  const auto let_go = [&](Dispatcher::Transfers transfers) {
    dispatcher_.start_leaving(transfers);
    const Clock::time_point deadline = Clock::now() + patience_on_leaving;
    while (with_.thread_table.holds_live_thread() && Clock::now() < deadline)
      if (const auto stop = with_.waiter.wait_for_any()) dispatcher_.handle(*stop);
  };
  let_go(Dispatcher::Transfers::finish);
  const auto has_transfer = [](const auto& entry) { return entry.second.cut_transfer.has_value(); };
  if (std::ranges::any_of(with_.thread_table.threads(), has_transfer))
    let_go(Dispatcher::Transfers::cut_short);
  with_.births.release_early();
}

bool Session::must_stay() {
  return std::ranges::any_of(with_.thread_table.threads(), [](const auto& entry) {
    return entry.second.activity != Activity::dying && has_changes_to_undo(entry.second);
  });
}

void Session::await_sleepers() {
  with_.emitter.abandon();
  while (must_stay()) {
    dispatcher_.start_leaving(Dispatcher::Transfers::cut_short);
    if (const auto stop = with_.waiter.wait_for_any()) dispatcher_.handle(*stop);
  }
}

// One that has yet to reach its first stop would be killed when ripwalk ends.
void Session::release_last_orphans() {
  const Clock::time_point deadline = Clock::now() + patience_on_leaving;
  while (with_.thread_table.threads().empty() && with_.waiter.has_tracees() &&
         Clock::now() < deadline) {
    if (const auto stop = with_.waiter.wait_for_any()) dispatcher_.handle(*stop);
    with_.births.release_early();
  }
}

TraceResult Session::finish() {
  TraceResult result;
  ExitStatus status;
  if (const auto& death = with_.exits.outcome()) {
    status = exit_status_of(*death);
    result.exit_status =
        death->kind == attach::Stop::Kind::killed ? 128 + death->signal : death->exit_code;
  }
  if (with_.exits.has_released_in_scope() || with_.births.has_missed_child())
    with_.emitter.end(End::Reason::released);
  const End::Reason reason = with_.scope.has_reached_to() ? End::Reason::to
                             : status.signal.empty()      ? End::Reason::exit
                                                          : End::Reason::signal;
  result.end = with_.emitter.finish(reason, status);
  with_.engines.summarize(result);
  result.executed += with_.system_calls.made();
  result.stepped += with_.system_calls.made();
  result.crashed_in_scope = with_.signals.crashed_in_scope();
  if (result.end.reason != End::Reason::failure) with_.names.check_all_found(with_.options.scope);
  return result;
}

}  // namespace ripwalk::tracer
