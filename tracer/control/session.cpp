#include "tracer/control/session.h"

#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "attach/debug_registers.h"
#include "attach/protected_child.h"
#include "attach/refusal.h"
#include "attach/seize.h"
#include "model/error.h"
#include "tracer/control/rescue.h"

namespace ripwalk::tracer {
namespace {

using namespace std::chrono_literals;
using attach::OwnSignals;
using Activity = Thread::Activity;

// A process that was found running has clients waiting on all its threads.
constexpr Pace attached_pace{.slice = 2'000, .steps_before_bursts = 2'000};
constexpr Pace launched_pace{.slice = 20'000, .steps_before_bursts = 10'000};

}  // namespace

Session::Session(const TraceOptions& options, EventSink& sink, Origin origin)
    : origin_(origin),
      parts_(options, sink, origin == Origin::attached ? attached_pace : launched_pace) {}

Session::~Session() {
  if (!has_left_) rescue_threads();
  // After a failure, a sink may still be at work on sites that are about to be freed.
  try {
    if (std::uncaught_exceptions() > 0 && parts_.options.sites_held_by_sink)
      parts_.options.sites_held_by_sink();
  } catch (const std::exception& error) {
    spdlog::debug("{}", error.what());
  }
}

void Session::launch(const std::string& path, const attach::LaunchOptions& options) {
  attach::debug_registers_work();
  const auto pids =
      parts_.options.deterministic ? attach::Pids::repeatable : attach::Pids::ordinary;
  const attach::Launched& launched = parts_.launched =
      attach::launch(path, options, pids, parts_.waiter);
  own_signals_.emplace();
  descriptor_limit_.emplace();
  parts_.core.allow();
  OwnSignals::disregard(pid_ = launched.pid);
  parts_.dispatcher.handle(parts_.images.adopt_launched(launched, {.argv = options.argv}));
}

void Session::attach(pid_t pid, std::optional<pid_t> only) {
  own_signals_.emplace([this] { rescue_threads(); });
  descriptor_limit_.emplace();
  attach::debug_registers_work();
  pid_ = attach::process_to_seize(pid, only);
  stand_ins_ = parts_.images.stand_ins_for(pid_);
  const std::vector<pid_t> threads = attach::seize_threads(pid_, only);
  if (threads.empty()) throw Error(attach::explain_attach_refusal(only.value_or(pid), ESRCH));
  parts_.images.adopt_running(pid_, threads, {.attached = true});
  stand_ins_ = {};
  meet_threads(only);
  parts_.emitter.flush();
  for (const std::string& function : parts_.options.scope.functions)
    if (!parts_.names.was_found(function))
      spdlog::warn("{}; waiting for it to be loaded",
                   parts_.names.explain_missing("--function", function));
}

// A clone that began before its caller was seized has ended once that caller has come to rest.
void Session::meet_threads(std::optional<pid_t> only) {
  do {
    std::vector<ThreadNumber> unmet;
    for (const auto& [number, thread] : parts_.thread_table.threads())
      if (thread.is_new) unmet.push_back(number);
    for (const ThreadNumber number : unmet) parts_.run_loop.await_rest(number);
  } while (!only && parts_.images.adopt_missed_threads(pid_));
}

void Session::rescue_threads() {
  rescue(stand_ins_.threads().empty() ? parts_.thread_table : stand_ins_, parts_.waiter,
         [] { attach::end_command(OwnSignals::crash_status); });
}

TraceResult Session::run() {
  // Whoever has attached is waiting to see that it works.
  if (origin_ == Origin::attached && parts_.scheduler.has_ready()) {
    parts_.scheduler.pass_turn();
    parts_.run_loop.proceed();
    parts_.emitter.flush();
  }
  while (!is_done()) parts_.run_loop.proceed();
  if (!parts_.thread_table.threads().empty()) parts_.emitter.end(End::Reason::interrupted);
  parts_.scope.stop_showing_all();
  parts_.departure.let_all_go();
  if (origin_ == Origin::launched) parts_.departure.release_last_orphans();
  has_left_ = true;
  return finish();
}

bool Session::is_done() {
  if (OwnSignals::take_tick()) keep_time();
  if (OwnSignals::leave_request()) parts_.emitter.end(End::Reason::interrupted);
  if (origin_ == Origin::attached && parts_.scope.has_reached_to())
    parts_.emitter.end(End::Reason::to);
  if (parts_.thread_table.threads().empty()) return !parts_.exits.awaits_released();
  if (!parts_.emitter.ending()) return false;
  // A launched program stays attached, for its exit status and for a crash's backtrace.
  if (origin_ == Origin::attached || parts_.exits.outcome()) return true;
  if (!std::exchange(has_wound_down_, true)) {
    parts_.scope.stop_showing_all();
    parts_.emitter.flush();
    review_all();
  }
  return parts_.thread_table.threads().empty() && !parts_.exits.awaits_released();
}

void Session::review_all() {
  std::vector<ProcessNumber> numbers;
  for (const Process& process : parts_.thread_table.processes()) numbers.push_back(process.number);
  for (const ProcessNumber number : numbers) parts_.placer.review(number);
}

void Session::keep_time() {
  const double limit = parts_.options.scope.duration;
  if (limit > 0 && Clock::now() - started_ >= std::chrono::duration<double>(limit))
    parts_.emitter.end(End::Reason::duration);
  parts_.emitter.flush();
  parts_.core.tick();
  parts_.births.tick();
  parts_.sweeper.tick();
  if (parts_.options.on_progress) parts_.options.on_progress(parts_.emitter.steps());
  const bool is_busy = parts_.run_loop.take_activity();
  if (origin_ == Origin::launched) {
    pass_on_signals();
    job_control_.tick(parts_.thread_table, pid_, is_busy);
  } else if (is_busy) {
    idle_ticks_ = 0;
  } else if (++idle_ticks_ == 500ms / OwnSignals::tick_period) {
    say_if_all_blocked();
  }
}

void Session::pass_on_signals() {
  const attach::SignalSet due =
      relay_.tick(OwnSignals::take_sent(), parts_.signals.take_received());
  if (parts_.exits.outcome()) {
    if (due & ~attach::signal_set(SIGTSTP, SIGCONT)) parts_.emitter.end(End::Reason::interrupted);
    return;
  }
  for (int signal = 1; signal < NSIG; ++signal)
    if (due & attach::signal_set(signal)) kill(pid_, signal);
}

void Session::say_if_all_blocked() {
  std::map<std::string, std::vector<uint32_t>> by_call;
  for (const auto& [number, thread] : parts_.thread_table.threads()) {
    if (thread.activity == Activity::dying) continue;
    const std::string wait = thread.activity == Activity::listening         ? "a group stop"
                             : parts_.scheduler.sleepers().contains(number) ? "a page fault"
                             : thread.call                                  ? thread.call->name()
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

void Session::stay_for_sleepers(int status) {
  parts_.emitter.abandon();
  parts_.departure.stay_for_sleepers(status);
}

TraceResult Session::finish() {
  TraceResult result;
  ExitStatus status;
  if (const auto& death = parts_.exits.outcome()) {
    status = exit_status_of(*death);
    result.exit_status =
        death->kind == attach::Stop::Kind::killed ? 128 + death->signal : death->exit_code;
  }
  if (parts_.exits.has_released_in_scope() || parts_.births.has_missed_child())
    parts_.emitter.end(End::Reason::released);
  const End::Reason reason = parts_.scope.has_reached_to() ? End::Reason::to
                             : status.signal.empty()       ? End::Reason::exit
                                                           : End::Reason::signal;
  result.end = parts_.emitter.finish(reason, status);
  parts_.engines.summarize(result);
  result.executed += parts_.system_calls.made();
  result.stepped += parts_.system_calls.made();
  result.crashed_in_scope = parts_.signals.crashed_in_scope();
  if (result.end.reason != End::Reason::failure) parts_.names.check_all_found(parts_.options.scope);
  return result;
}

}  // namespace ripwalk::tracer
