// ripwalk diff TRACE_A TRACE_B, or --run 'COMMAND A' 'COMMAND B'
#include "analysis/diff/diff.h"

#include <algorithm>

#include "analysis/filters/restyler.h"
#include "cli/patience.h"
#include "cli/questions.h"
#include "cli/scope_options.h"
#include "cli/twin_runs.h"
#include "model/error.h"
#include "output/answers/diff_report.h"
#include "output/html/diff_page.h"
#include "trace/jsonl/jsonl_reader.h"
#include "trace/jsonl/jsonl_writer.h"

namespace ripwalk::cli {
namespace {

using analysis::diff::Level;
using analysis::diff::Report;

constexpr std::array levels = {Level::control, Level::address, Level::data, Level::calls};

struct DiffOptions {
  Both<std::string> subjects;
  std::string level;
  AnswerOptions answer;
  SyntaxOption syntax;
  uint64_t places = output::DiffView().most_places;
  bool show_noise = false;

  bool run = false;
  std::string input;
  Both<std::string> inputs;
  bool deterministic = false;
  ScopeOptions scope;
  TwinOptions twins;
};

TwinOptions twin_options(const DiffOptions& options) {
  TwinOptions twins = options.twins;
  twins.trace = options.scope.trace_options();
  twins.max_size = options.scope.max_size;
  twins.trace.deterministic = options.deterministic;
  twins.trace.syntax = options.syntax.chosen();
  for (size_t side = 0; side < 2; ++side) {
    CommandWords& command = twins.commands[side] = split_command(options.subjects[side]);
    if (command.input.empty())
      command.input = options.inputs[side].empty() ? options.input : options.inputs[side];
  }
  return twins;
}

void refuse_run_options(const DiffOptions& options) {
  if (options.scope.trace_options().scope != Scope{} || options.twins.aslr ||
      options.scope.max_size || options.deterministic ||
      options.scope.engine != ScopeOptions().engine ||
      !(options.input + options.inputs[0] + options.inputs[1] + options.twins.keep_in).empty())
    throw Error(
        "scope and run options need --run; saved traces have the scope that they were recorded "
        "with");
  if (options.subjects[0] == "-" && options.subjects[1] == "-")
    throw Error("only one trace can come from standard input; give the other as a file");
}

trace::ScratchFile copy_in_syntax(const std::string& trace, Syntax syntax) {
  trace::JsonlReader reader(trace);
  trace::ScratchFile copy;
  trace::OutputFile file({.path = copy.path(), .always_compress = true});
  trace::JsonlWriter writer(file);
  analysis::Restyler restyler({.syntax = syntax}, writer);
  copy_events(reader, restyler);
  file.close();
  return copy;
}

Report compare(EventSource& a, EventSource& b, std::string_view level) {
  analysis::diff::Options options;
  for (const Level known : levels)
    if (name_of(known) == level) options.level = known;
  return analysis::diff::compare_traces(a, b, options);
}

void write_report(trace::OutputFile& file, const Report& report, const DiffOptions& options) {
  const output::DiffView view{options.places == 0 ? SIZE_MAX : options.places, options.show_noise};
  file.write(options.answer.wants_json()
                 ? output::diff_json(report, view)
                 : output::diff_text(report, view, output::Terminal::at(file.descriptor())));
}

int diff(const DiffOptions& options) {
  if (!options.run) refuse_run_options(options);
  const TwinOptions twins = options.run ? twin_options(options) : TwinOptions();
  trace::OutputFile file(
      {.path = options.answer.path,
       .protected_paths =
           options.run ? twins.files_used() : std::vector{options.subjects[0], options.subjects[1]},
       .patience = patience});
  std::optional<TwinRuns> runs;
  if (options.run) runs.emplace(twins);
  Both<std::optional<trace::ScratchFile>> copies;
  const auto trace_path = [&](size_t side) -> std::string {
    if (runs) return runs->trace_path(side);
    const std::optional<Syntax> syntax = options.syntax.given();
    if (!syntax) return options.subjects[side];
    return copies[side].emplace(copy_in_syntax(options.subjects[side], *syntax)).path();
  };
  trace::JsonlReader a(trace_path(0), trace::Passes::several);
  trace::JsonlReader b(trace_path(1), trace::Passes::several);
  std::optional<output::DiffPage> page;
  if (options.answer.wants_page()) page.emplace(a, b);

  Report report = compare(a, b, options.level);
  if (runs) std::ranges::move(runs->remarks_on_output(), std::back_inserter(report.notes));
  if (page)
    page->write(file, report);
  else
    write_report(file, report, options);
  file.close();
  return static_cast<int>(report.verdict);
}

}  // namespace

Action declare_diff(Command& command) {
  auto options = std::make_shared<DiffOptions>();
  command.option("A", "", options->subjects[0], "A trace (- is stdin), or with --run a command");
  command.option("B", "", options->subjects[1], "The other");
  command.choice("--level", {"control", "address", "data", "calls"}, options->level,
                 "What counts: the path, also addresses, also values (the default), or only calls "
                 "(the default for different builds)");
  options->answer.declare(command, {"text", "json", "html"});
  options->syntax.declare(command);
  command.option("--places", "N", options->places,
                 "How many places the text lists: 12 by default, 0 for all");
  command.flag("--show-noise", options->show_noise, "List what was set aside as noise");
  command.section("Run");
  command.flag("--run", options->run,
               "Trace both commands under equal conditions, and compare them");
  command.option("--stdin", "FILE", options->input, "The input of both; empty by default");
  command.option("--stdin-a", "FILE", options->inputs[0], "The input of A, like 'COMMAND < FILE'");
  command.option("--stdin-b", "FILE", options->inputs[1], "The input of B");
  command.option("--keep", "FOLDER", options->twins.keep_in, "Save both traces and outputs there");
  command.flag("--aslr", options->twins.aslr, "Keep address randomisation on");
  command.flag("--deterministic", options->deterministic,
               "Also fix clocks, the CPU number and the pid");
  options->scope.declare(command);
  command.examples(
      "  ripwalk diff good.jsonl bad.jsonl\n"
      "  ripwalk diff --run './prog 12' './prog 8'\n"
      "  ripwalk diff -o d.html good.jsonl bad.jsonl           both runs side by side\n"
      "  ripwalk diff --run './prog-O0' './prog-O2'            two builds, by their calls\n"
      "  ripwalk diff --level address --function encrypt --run './c < key1' './c < key2'");
  return [options] {
    try {
      return diff(*options);
    } catch (const Error& error) {
      throw Error(error.what());  // a program that can't be run is plain trouble here
    }
  };
}

}  // namespace ripwalk::cli
