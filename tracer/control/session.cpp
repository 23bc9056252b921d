#include "tracer/control/session.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "attach/injection.h"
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
      dispatcher_({options, waiter_, core_, roster_, scheduler_, scope_, reporter_, lifecycle_,
                   system_calls_, signals_}),
      turns_({options, waiter_, core_, roster_, scheduler_, scope_, reporter_, mappings_, signals_,
              engines_, dispatcher_}) {}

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
  core_.allow();
  OwnSignals::disregard(pid_ = launched.pid);
  dispatcher_.handle(lifecycle_.adopt_launched(pid_, {.argv = options.argv, .aslr = launched.aslr},
                                               launched.turned_aslr_off));
}

void Session::attach(pid_t pid, std::optional<pid_t> only) {
  own_signals_.emplace([this] {
    emitter_.abandon();
    attach::Injection::undo_unfinished();
    dispatcher_.recover();
    leave();
  });
  const attach::Seized seized = attach::seize_process(pid, only);
  lifecycle_.adopt_running(pid_ = seized.process, seized.threads, {.attached = true});
  for (size_t i = 1; i <= seized.threads.size(); ++i) turns_.await_rest(ThreadNumber(i));
  emitter_.flush();
  for (const std::string& function : options_.scope.functions)
    if (!names_.was_found(function))
      spdlog::warn("{}; waiting for it to be loaded",
                   names_.explain_missing("--function", function));
}

TraceResult Session::run() {
  // Whoever has attached is waiting to see that it works.
  if (origin_ == Origin::attached && scheduler_.has_ready()) {
    scheduler_.pass_turn();
    turns_.proceed();
    emitter_.flush();
  }
  while (!is_done()) turns_.proceed();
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
  core_.tick();
  if (options_.on_progress) options_.on_progress(emitter_.steps());
  if (origin_ == Origin::launched)
    pass_on_signals();
  else if (turns_.take_activity())
    idle_ticks_ = 0;
  else if (++idle_ticks_ == 500ms / OwnSignals::tick_period)
    say_if_all_blocked();
}

void Session::pass_on_signals() {
  const attach::SignalSet due = relay_.tick(OwnSignals::take_sent(), signals_.take_received());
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
  result.executed += turns_.system_calls_made();
  result.stepped += turns_.system_calls_made();
  result.crashed_in_scope = signals_.crashed_in_scope();
  if (result.end.reason != End::Reason::failure) names_.check_all_found(options_.scope);
  return result;
}

}  // namespace ripwalk::tracer
