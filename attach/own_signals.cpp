#include "attach/own_signals.h"

#include <sys/time.h>
#include <unistd.h>

#include <string_view>

namespace ripwalk::attach {
namespace {

std::atomic<bool> ticked;
std::atomic<bool> asked_to_leave;
std::atomic<SignalSet> sent;
std::atomic<pid_t> disregarded;
std::function<void()> last_act;

void set_timer(std::chrono::microseconds period) {
  const timeval interval{0, period.count()};
  const itimerval timer{interval, interval};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void on_tick(int, siginfo_t*, void*) { ticked = true; }

void on_nothing(int, siginfo_t*, void*) {}

void on_signal_for_program(int signal, siginfo_t* info, void*) {
  const bool is_from_keyboard = info->si_code == SI_KERNEL && signal != SIGHUP;
  if (!is_from_keyboard && info->si_pid != disregarded) sent |= signal_set(signal);
}

void on_leave_request(int, siginfo_t*, void*) {
  asked_to_leave = true;
  // A wait that was just about to begin has missed this signal.
  set_timer(std::chrono::milliseconds(1));
}

void on_crash_signal(int signal, siginfo_t* info, void* context) {
  if (info->si_code <= 0 && info->si_pid != getpid())
    return on_leave_request(signal, info, context);
  constexpr std::string_view message =
      "ripwalk: internal error, please report it: ripwalk crashed, and is leaving the process\n";
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, message.data(), message.size());
  last_act();
  _exit(2);
}

}  // namespace

OwnSignals::OwnSignals(std::function<void()> on_crash) {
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
    for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGSYS, SIGXCPU})
      handle(signal, on_crash_signal);
  }
  set_timer(tick_period);
}

OwnSignals::~OwnSignals() {
  set_timer({});
  for (const auto& [signal, action] : replaced_) sigaction(signal, &action, nullptr);
  sigprocmask(SIG_SETMASK, &old_mask_, nullptr);
  const stack_t none{.ss_flags = SS_DISABLE};
  if (last_act) sigaltstack(&none, nullptr);
}

void OwnSignals::handle(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action{};
  action.sa_sigaction = handler;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(signal, &action, &replaced_.emplace_back(signal, action).second);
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

}  // namespace ripwalk::attach
