#include "cli/progress_line.h"

#include <fmt/format.h>
#include <linux/major.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "abi/call_traits.h"
#include "cli/diagnostics.h"
#include "model/memory_reader.h"
#include "model/syscall_request.h"
#include "output/text/terminal.h"

namespace ripwalk::cli {
namespace {

using namespace std::chrono_literals;
using abi::CallTraits;

constexpr std::string_view clear_line = "\r\x1b[K";

bool starts_process(const ComingCall& call, const CallTraits& traits) {
  const uint64_t first = call.request.args[0];
  if (traits.has(CallTraits::takes_clone_flags)) return !(first & CLONE_THREAD);
  if (traits.has(CallTraits::takes_clone_args))
    return !(call.memory.read_value<uint64_t>({first}).value_or(0) & CLONE_THREAD);
  return traits.has(CallTraits::spawns);
}

bool writes_whole_line(const ComingCall& call, const CallTraits& traits) {
  const auto& args = call.request.args;
  return traits.has(CallTraits::writes) && traits.has(CallTraits::plain_buffer) && args[2] > 0 &&
         call.memory.read_value<char>({args[1] + args[2] - 1}) == '\n';
}

bool is_our_terminal(const struct stat& file) {
  struct stat ours{};
  return S_ISCHR(file.st_mode) && ::fstat(STDERR_FILENO, &ours) == 0 &&
         (file.st_rdev == ours.st_rdev || file.st_rdev == makedev(TTYAUX_MAJOR, 0));  // /dev/tty
}

// Whatever reads it may print at any time.
bool is_our_pipe(const struct stat& file) {
  struct stat ours{};
  return S_ISFIFO(file.st_mode) && ::fstat(STDOUT_FILENO, &ours) == 0 &&
         file.st_dev == ours.st_dev && file.st_ino == ours.st_ino;
}

}  // namespace

void ProgressLine::update(uint64_t steps) {
  const Clock::time_point now = Clock::now();
  if (now < next_) return;
  next_ = now + 250ms;
  // A program that rests may be waiting for a key, whose echo would land on this line.
  const bool rests = std::exchange(steps_, steps) == steps;
  if (is_shared_ && (rests || !may_draw())) return clear();
  say(fmt::format("{}ripwalk: {} in {:.0f} s\r", clear_line, counted(steps, "step"),
                  std::chrono::duration<double>(now - started_).count()));
  is_shown_ = true;
}

// A program that takes single keys may have drawn anywhere, and in the background the line is the
// shell's.
bool ProgressLine::may_draw() const {
  termios modes{};
  const pid_t foreground = ::tcgetpgrp(STDERR_FILENO);
  return !has_given_up_ && !is_line_taken_ && ::tcgetattr(STDERR_FILENO, &modes) == 0 &&
         (modes.c_lflag & ICANON) && (foreground < 0 || foreground == ::getpgrp());
}

void ProgressLine::clear() {
  if (std::exchange(is_shown_, false)) say(clear_line);
}

void ProgressLine::give_up() {
  if (!is_shared_) return;
  has_given_up_ = true;
  clear();
}

void ProgressLine::expect(const ComingCall& call) {
  if (!is_shared_ || has_given_up_) return;
  const CallTraits& traits = abi::traits_of(call.name);
  if ((starts_process(call, traits) && !follows_forks_) || traits.has(CallTraits::hides_io))
    give_up();
  else if (traits.has(CallTraits::reads | CallTraits::writes | CallTraits::relays))
    expect_use(call, call.request.args[traits.destination], writes_whole_line(call, traits));
}

void ProgressLine::expect_use(const ComingCall& call, uint64_t descriptor, bool ends_line) {
  struct stat file{};
  const auto path = fmt::format("/proc/{}/fd/{}", call.tid, static_cast<int>(descriptor));
  // A program can close its /proc folder to others.
  if (::stat(path.c_str(), &file) != 0 ? errno != ENOENT : is_our_pipe(file)) return give_up();
  if (!is_our_terminal(file)) return;
  clear();
  is_line_taken_ = !ends_line;
  next_ = Clock::now() + 1s;
}

}  // namespace ripwalk::cli
