#include "output/text/notices.h"

#include <fmt/format.h>

#include "output/text/backtrace_text.h"
#include "output/text/names.h"
#include "output/text/terminal.h"
#include "trace/stop_reason.h"

namespace ripwalk::output {
namespace {

constexpr size_t name_width = 60;

std::string command_text(const std::string& program, const std::vector<std::string>& argv,
                         Architecture architecture) {
  constexpr size_t longest = 200;
  std::string text = argv.empty() ? safe_text(program) : "";
  for (const std::string& word : argv) {
    if (text.size() > longest) break;
    const bool is_plain = !word.empty() && word.find_first_of(" \t\n\"") == std::string::npos;
    text.append(text.empty() ? "" : " ").append(is_plain ? safe_text(word) : quoted(word));
  }
  return shortened(text, longest) + (architecture == Architecture::x86_32 ? " (32-bit)" : "");
}

std::string ending_text(const ExitStatus& status) {
  if (!status.signal.empty()) return "was killed by " + safe_text(status.signal);
  return status.code ? fmt::format("exited with status {}", *status.code) : "ended";
}

}  // namespace

std::string notice(const Header& header) {
  std::vector<std::string> argv = header.argv;
  // A server that sets its title fills the rest of its arguments with zeros.
  while (header.attached && !argv.empty() && argv.back().empty()) argv.pop_back();
  return (header.attached ? "attached to " : "") +
         command_text(header.program, argv, header.architecture);
}

std::string notice(const State& state) {
  if (state.delta) return counted(state.dropped.value_or(0), "step") + " left out";
  const Registers& registers = state.registers.values;
  const std::string place = brief_place(state.backtrace.empty() ? "" : state.backtrace.front().loc,
                                        registers.rip, name_width);
  switch (state.reason) {
    case State::Reason::signal_handler: return "the kernel calls the handler " + place;
    case State::Reason::signal_return:
      return "the kernel puts the registers back and resumes " + place;
    case State::Reason::gap: return "after some of the kernel's own code, it goes on at " + place;
    case State::Reason::start: break;
  }
  const std::string dropped =
      state.dropped.value_or(0) ? ", after " + counted(*state.dropped, "step") + " left out" : "";
  return fmt::format("{} is at {}{}, with its stack at {:#x}", named(state.thread), place, dropped,
                     registers.rsp().value);
}

std::string notice(const Signal& signal) {
  return fmt::format("{} at {} gets {}", named(signal.thread),
                     brief_place(signal.loc, signal.rip, name_width), signal_summary(signal));
}

std::string notice(const ThreadStart& start) {
  return fmt::format("{} starts in {} (tid {}{})", named(start.thread), named(start.process),
                     start.tid, start.name.empty() ? "" : ", " + quoted(start.name));
}

std::string notice(const Fork& fork) {
  return fmt::format("{} forks {} (pid {})", named(fork.parent), named(fork.process), fork.pid);
}

std::string notice(const Exec& exec) {
  return named(exec.process) + " now runs " +
         command_text(exec.program, exec.argv, exec.architecture);
}

std::string notice(const Exit& exit) {
  return exit.thread ? named(*exit.thread) + " ends"
                     : named(exit.process) + ' ' + ending_text(exit.status);
}

std::string notice(const End& end) {
  std::string text = counted(end.steps, "step");
  if (const std::string_view reason = trace::stop_reason(end.reason); !reason.empty())
    text.append("; ").append(reason);
  if (end.status.code || !end.status.signal.empty())
    text += "; the program " + ending_text(end.status);
  return text;
}

}  // namespace ripwalk::output
