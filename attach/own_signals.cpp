#include "attach/own_signals.h"

#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <tuple>

namespace ripwalk::attach {
namespace {

constexpr std::array ending_signals = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};

std::atomic<bool> ticked;
std::atomic<bool> told_to_end;
std::atomic<SignalSet> ignored_at_start;  // as under nohup
std::atomic<bool> asked_to_leave;
std::atomic<SignalSet> sent;
std::atomic<pid_t> disregarded;
std::function<void(OwnSignals::Crash)> last_act;
pid_t tracing_thread;
std::atomic<bool> has_crashed;  // any thread
std::atomic<int> crashes;       // of the tracing thread
std::atomic<int> ticks_since_crash;

constexpr int crash_status = 2;
// Longer than leaving can take.
constexpr std::chrono::seconds longest_last_act{6};

void set_timer(std::chrono::microseconds period) {
  const timeval interval{0, period.count()};
  const itimerval timer{interval, interval};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void on_tick(int, siginfo_t*, void*) {
  ticked = true;
  // The crash may have left a lock of the allocator's held.
  if (crashes > 0 && ++ticks_since_crash == longest_last_act / OwnSignals::tick_period)
    tgkill(getpid(), tracing_thread, SIGABRT);
}

void on_nothing(int, siginfo_t*, void*) {}

void on_signal_for_program(int signal, siginfo_t* info, void*) {
  const bool is_from_keyboard = info->si_code == SI_KERNEL && signal != SIGHUP;
  if (!is_from_keyboard && info->si_pid != disregarded) sent |= signal_set(signal);
  if (std::ranges::count(ending_signals, signal) && !(ignored_at_start & signal_set(signal)))
    told_to_end = true;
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
  if (const int count = ++crashes; count <= 2)
    last_act(count == 1 ? OwnSignals::Crash::first : OwnSignals::Crash::second);
  _exit(crash_status);
}

}  // namespace

OwnSignals::OwnSignals(std::function<void(Crash)> on_crash) {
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
