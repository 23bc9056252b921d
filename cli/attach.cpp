// ripwalk attach
#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <climits>
#include <memory>

#include "attach/protected_child.h"
#include "cli/command.h"
#include "cli/diagnostics.h"
#include "cli/live_output.h"
#include "cli/patience.h"
#include "cli/scope_options.h"
#include "model/error.h"
#include "output/text/backtrace_text.h"
#include "output/text/names.h"
#include "output/text/wait_text.h"
#include "tracer/tracer.h"

namespace ripwalk::cli {
namespace {

constexpr uint64_t default_max_steps = 500'000;

struct AttachOptions {
  uint64_t pid = 0;
  uint64_t thread = 0;
  OutputOptions output;
  ScopeOptions scope{.scope = {.max_steps = default_max_steps}};
};

pid_t as_pid(uint64_t number) {
  if (number == 0 || number > INT_MAX)
    throw Error(fmt::format("can't attach to {}: no such process; find its id with 'pgrep' or 'ps'",
                            number));
  return static_cast<pid_t>(number);
}

// Says where each thread stands as it is met, and what it waits for.
class Positions {
 public:
  void operator()(const Event& event) {
    constexpr size_t most_frames = 12;
    machine_.apply(event);
    if (const auto* start = std::get_if<ThreadStart>(&event))
      spdlog::info("{} (tid {}{}) stands in", output::named(start->thread), start->tid,
                   start->name.empty() ? "" : ", " + output::quoted(start->name));
    const auto* const state = std::get_if<State>(&event);
    if (!state) return;
    say(output::backtrace_text(state->backtrace, output::Terminal::at(STDERR_FILENO), "  ",
                               most_frames));
    for (const std::string& line : {output::wait_text(machine_, state->thread),
                                    output::deadlock_text(machine_, state->thread)})
      if (!line.empty()) spdlog::info("{}", line);
  }

 private:
  analysis::Machine machine_{analysis::Follow::no_memory};
};

int attach_to(const AttachOptions& options) {
  const pid_t pid = as_pid(options.pid);
  const std::optional<pid_t> only =
      options.thread ? std::optional(as_pid(options.thread)) : std::nullopt;
  tracer::TraceOptions trace = options.scope.trace_options();
  trace.scope.one_thread = only.has_value();
  if (trace.scope.functions.empty()) trace.scope.reach = Scope::Reach::all;

  LiveOutput output(options.output, options.scope,
                    {.protected_paths = {fmt::format("/proc/{}/exe", pid)}}, trace, "");
  // Where tracing starts at once, the text itself opens with each thread's backtrace.
  const bool starts_at_once =
      trace.scope.functions.empty() && trace.scope.from.empty() && !trace.scope.last;
  Positions positions;
  if (!output.is_on_screen() || !starts_at_once) trace.on_attached = std::ref(positions);
  set_hold(Hold::holding);
  return tracer::trace_process(pid, only, trace, output, [&](const tracer::TraceResult& result) {
    output.summarize(result);
    return output.has_failed(result) ? trouble_status : 0;
  });
}

}  // namespace

Action declare_attach(Command& command) {
  auto options = std::make_shared<AttachOptions>();
  command.option("PID", "", options->pid, "The running process");
  options->output.declare(command);
  options->scope.declare(command);
  command.option("--thread", "TID", options->thread,
                 "Trace this thread alone; the others run untouched");
  command.examples(
      "  ripwalk attach 4242                       until Ctrl-C, or 500,000 steps\n"
      "  ripwalk attach --function serve -o t.rip 4242\n"
      "  ripwalk attach --duration 2 --max-steps 0 -o t.rip 4242");
  return [options] { return attach::run_in_protected_child([&] { return attach_to(*options); }); };
}

}  // namespace ripwalk::cli
