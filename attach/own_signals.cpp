#include "attach/own_signals.h"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <tuple>

namespace ripwalk::attach {
namespace {

using namespace std::chrono_literals;

constexpr std::array ending_signals = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};

std::atomic<bool> ticked;
std::atomic<bool> told_to_end;
std::atomic<SignalSet> ignored_at_start;  // as under nohup
std::atomic<bool> asked_to_leave;
std::atomic<SignalSet> sent;
std::atomic<pid_t> disregarded;
std::function<void()> last_act;
pid_t tracing_thread;
std::atomic<bool> has_crashed;  // any thread
std::atomic<int> crashes;       // of the tracing thread
std::atomic<bool> asked_to_stop;
std::atomic<int> ticks_left_to_stop;  // while that request is fresh
std::atomic<int> missed_ticks;

constexpr int ticks_in(std::chrono::milliseconds time) { return time / OwnSignals::tick_period; }

void set_timer(std::chrono::microseconds period) {
  const timeval interval{0, period.count()};
  const itimerval timer{interval, interval};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void on_tick(int, siginfo_t*, void*) {
  missed_ticks = ticked.exchange(true) ? missed_ticks + 1 : 0;
  if (ticks_left_to_stop == 0) return;
  --ticks_left_to_stop;
  // Ripwalk is held up, as by a pager that has stopped, and the shell is waiting for it to stop
  // too.
  if (missed_ticks >= ticks_in(300ms)) OwnSignals::stop(SIGTSTP);
}

void on_nothing(int, siginfo_t*, void*) {}

void on_signal_for_program(int signal, siginfo_t* info, void*) {
  const bool is_from_keyboard = info->si_code == SI_KERNEL && signal != SIGHUP;
  if (!is_from_keyboard && info->si_pid != disregarded) sent |= signal_set(signal);
  if (std::ranges::count(ending_signals, signal) && !(ignored_at_start & signal_set(signal)))
    told_to_end = true;
  if (signal == SIGCONT || (signal == SIGTSTP && !(ignored_at_start & signal_set(signal)))) {
    asked_to_stop = signal == SIGTSTP;
    ticks_left_to_stop = asked_to_stop ? ticks_in(3s) : 0;
  }
}

void on_leave_request(int, siginfo_t*, void*) {
  asked_to_leave = true;
  // A wait that was just about to begin has missed this signal.
  if (crashes == 0) set_timer(std::chrono::milliseconds(1));
}

// Only the tracing thread can make ptrace requests. It is asked to leave, and is broken into only
// when it has had time to do so, or to get stuck waiting for this one.
[[noreturn]] void pass_crash_on(int signal) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  asked_to_leave = true;
  sleep(1);
  tgkill(getpid(), tracing_thread, signal);
  while (true) pause();
}

void on_crash_signal(int signal, siginfo_t* info, void* context) {
  if (info->si_code <= 0 && info->si_pid != getpid())
    return on_leave_request(signal, info, context);
  constexpr std::string_view message =
      "ripwalk: internal error, please report it: ripwalk crashed, and is leaving the process\n";
  if (!has_crashed.exchange(true))
    std::ignore = write(STDERR_FILENO, message.data(), message.size());
  if (gettid() != tracing_thread) pass_crash_on(signal);
  set_timer(OwnSignals::tick_period);
  if (++crashes <= 2) last_act();
  _exit(OwnSignals::crash_status);
}

}  // namespace

OwnSignals::OwnSignals(std::function<void()> on_crash) {
  tracing_thread = gettid();
  last_act = std::move(on_crash);
  ticked = asked_to_leave = false;
  sent = 0;
  sigprocmask(SIG_BLOCK, nullptr, &old_mask_);
  handle(SIGALRM, on_tick);
  for (const int signal : {SIGPIPE, SIGXFSZ}) handle(signal, on_nothing);
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2})
    handle(signal, last_act ? on_leave_request : on_signal_for_program);
  if (last_act) {
    crash_stack_.resize(256 << 10);
    const stack_t stack{.ss_sp = crash_stack_.data(), .ss_size = crash_stack_.size()};
    sigaltstack(&stack, nullptr);
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS})
      handle(signal, on_crash_signal, SA_NODEFER);
    // All the others that would be fatal.
    for (const int signal : {SIGXCPU, SIGVTALRM, SIGPROF, SIGIO, SIGPWR, SIGSTKFLT})
      handle(signal, on_leave_request);
    for (int signal = SIGRTMIN; signal <= SIGRTMAX; ++signal) handle(signal, on_leave_request);
  } else {
    for (const int signal : {SIGTSTP, SIGCONT}) handle(signal, on_signal_for_program);
    struct sigaction ignoring{};
    ignoring.sa_handler = SIG_IGN;
    for (const int signal : {SIGTTIN, SIGTTOU}) replace(signal, ignoring);
  }
  set_timer(tick_period);
}

OwnSignals::~OwnSignals() {
  if (has_crashed) _exit(crash_status);
  set_timer({});
  for (const auto& [signal, action] : replaced_) sigaction(signal, &action, nullptr);
  sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
  const stack_t none{.ss_flags = SS_DISABLE};
  if (last_act) sigaltstack(&none, nullptr);
}

void OwnSignals::handle(int signal, void (*handler)(int, siginfo_t*, void*), int flags) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | flags;
  replace(signal, action);
}

void OwnSignals::replace(int signal, const struct sigaction& action) {
  sigaction(signal, &action, &replaced_.emplace_back(signal, action).second);
  if (replaced_.back().second.sa_handler == SIG_IGN) ignored_at_start |= signal_set(signal);
  sigset_t just_this;
  sigemptyset(&just_this);
  sigaddset(&just_this, signal);
  sigprocmask(SIG_UNBLOCK, &just_this, nullptr);
}

bool OwnSignals::take_tick() {
  return ticked.load(std::memory_order_relaxed) && ticked.exchange(false);
}

bool OwnSignals::was_asked_to_stop() { return asked_to_stop; }

bool OwnSignals::was_just_asked_to_stop() { return ticks_left_to_stop > 0; }

void OwnSignals::stop(int signal) {
  asked_to_stop = false;
  ticks_left_to_stop = 0;
  const struct sigaction by_default{};
  struct sigaction own{};
  sigaction(signal, &by_default, &own);
  raise(signal);
  sigaction(signal, &own, nullptr);
}

SignalSet OwnSignals::take_sent() { return sent.exchange(0); }

void OwnSignals::disregard(pid_t sender) { disregarded = sender; }

const std::atomic<bool>& OwnSignals::leave_request() { return asked_to_leave; }

bool OwnSignals::was_told_to_end() {
  // The protected child keeps them blocked while it holds no process.
  sigset_t pending;
  sigpending(&pending);
  return told_to_end || asked_to_leave || std::ranges::any_of(ending_signals, [&](int signal) {
           return sigismember(&pending, signal) == 1;
         });
}

}  // namespace ripwalk::attach
