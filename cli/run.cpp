// ripwalk run, and ripwalk record
#include <filesystem>
#include <memory>

#include "cli/command.h"
#include "cli/live_output.h"
#include "cli/scope_options.h"
#include "cli/source_programs.h"
#include "output/text/terminal.h"
#include "tracer/tracer.h"

namespace ripwalk::cli {
namespace {

struct RunOptions {
  attach::LaunchOptions launch;
  OutputOptions output;
  ScopeOptions scope;
  bool deterministic = false;
};

int run(const RunOptions& options) {
  tracer::TraceOptions trace = options.scope.trace_options();
  trace.deterministic = options.deterministic;
  const std::string command = output::shell_command(options.launch.argv);

  SourcePrograms sources;
  attach::LaunchOptions launch = options.launch;
  launch.argv.front() = sources.program_for(launch.argv.front());
  // Any argument may name a file that the program is to read.
  std::vector<std::string> inputs = options.launch.argv;
  if (inputs.front() == launch.argv.front()) inputs.front() = launch.program();
  std::erase(inputs, "-");
  if (options.output.path != "-") inputs.emplace_back("-");
  LiveOutput output(options.output, options.scope,
                    {.default_stream = STDERR_FILENO, .protected_paths = inputs}, trace, command);
  const tracer::TraceResult result = tracer::trace_program(launch, trace, output);
  output.summarize(result);
  return output.has_failed(result) ? run_failure_status : result.exit_status;
}

std::shared_ptr<RunOptions> declare_options(Command& command) {
  auto options = std::make_shared<RunOptions>();
  command.rest("PROGRAM", options->launch.argv,
               "The program, or its source file, and its arguments");
  options->output.declare(command);
  options->scope.declare(command);
  command.section("Run");
  command.flag("--aslr", options->launch.aslr, "Keep address randomisation on");
  command.flag("--deterministic", options->deterministic,
               "Fix random bytes, clocks, the CPU number and the pid; secrets become predictable");
  return options;
}

}  // namespace

Action declare_run(Command& command) {
  const std::shared_ptr<RunOptions> options = declare_options(command);
  command.examples(
      "  ripwalk run ./prog                        main and its calls, as text\n"
      "  ripwalk run prog.c                        the same, after building it\n"
      "  ripwalk run --stack --explain ./prog      with the stack and each encoding\n"
      "  ripwalk run --function parse ./prog in    only the calls of parse\n"
      "  ripwalk run --all -o ls.jsonl -- ls -l    every instruction, as JSON\n"
      "  ripwalk run --last 100000 -o t.jsonl ./prog   the steps before a crash");
  return [options] { return run(*options); };
}

Action declare_record(Command& command) {
  const std::shared_ptr<RunOptions> options = declare_options(command);
  command.examples(
      "  ripwalk record python3 job.py             every instruction, in python3.rip\n"
      "  ripwalk record -f -o build.rip -- make    with all of its children");
  return [options] {
    options->scope.all = true;
    if (options->output.path.empty())
      options->output.path =
          std::filesystem::path(options->launch.argv.front()).filename().string() + ".rip";
    // Another ending names another format, but a recording is never text.
    if (options->output.format.empty() && options->output.chosen_format() == "text")
      options->output.format = "rip";
    return run(*options);
  };
}

}  // namespace ripwalk::cli
