#include "output/text/wait_text.h"

#include <fmt/format.h>

#include "analysis/machine/variable_part.h"
#include "output/text/names.h"
#include "output/text/terminal.h"

namespace ripwalk::output {
namespace {

const analysis::ThreadState* find(const analysis::Machine& machine, ThreadNumber thread) {
  const auto found = machine.threads().find(thread);
  return found == machine.threads().end() ? nullptr : &found->second;
}

const Wait* wait_of(const analysis::Machine& machine, ThreadNumber thread) {
  const analysis::ThreadState* const found = find(machine, thread);
  return found ? found->waiting_for() : nullptr;
}

// The lock's own members have reserved names.
std::string lock_text(const Wait& wait, const analysis::ThreadState& thread) {
  const std::string name = analysis::variable_at(wait.address, 1, thread, nullptr).name;
  if (name.empty()) return fmt::format("at {:#x}", wait.address.value);
  return safe_text(name.substr(0, name.find("._")));
}

}  // namespace

std::string thread_text(const analysis::Machine& machine, ThreadNumber thread) {
  const analysis::ThreadState* const found = find(machine, thread);
  return named(thread) + (found && !found->name.empty() ? " (" + safe_text(found->name) + ')' : "");
}

std::string wait_text(const analysis::Machine& machine, ThreadNumber thread) {
  constexpr std::array<std::string_view, 5> kinds = {"futex", "mutex", "read-write lock",
                                                     "condition variable", "semaphore"};
  const Wait* const wait = wait_of(machine, thread);
  if (!wait) return {};
  const std::string waiter = thread_text(machine, thread);
  const std::string holder = wait->holder ? thread_text(machine, *wait->holder) : "";
  if (wait->kind == Wait::Kind::join) return fmt::format("{} waits for {} to end", waiter, holder);
  if (wait->kind == Wait::Kind::descriptor)
    return fmt::format("{} waits in {}() on descriptor {}, which is {}", waiter,
                       safe_text(wait->syscall), wait->descriptor, safe_text(wait->file));

  std::string text =
      fmt::format("{} waits for the {} {}", waiter, kinds[static_cast<size_t>(wait->kind)],
                  lock_text(*wait, *find(machine, thread)));
  if (wait->holder == thread) return text + ", which it holds itself";
  if (wait->holder) return text + fmt::format(", which {} holds", holder);
  if (wait->holder_tid != 0)
    text += fmt::format(", held by tid {}, which is no traced thread", wait->holder_tid);
  return text;
}

std::string deadlock_text(const analysis::Machine& machine, ThreadNumber thread) {
  std::string text = "deadlock: " + thread_text(machine, thread);
  ThreadNumber next = thread;
  for (size_t count = 0; count < machine.threads().size(); ++count) {
    const Wait* const wait = wait_of(machine, next);
    if (!wait || !wait->holder || wait->has_time_limit || *wait->holder > thread) break;
    next = *wait->holder;
    text += fmt::format("{} waits for {}", count == 0 ? "" : ", which", thread_text(machine, next));
    if (next == thread) return text;
  }
  return {};
}

}  // namespace ripwalk::output
