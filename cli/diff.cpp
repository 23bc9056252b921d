// ripwalk diff TRACE_A TRACE_B, or --run 'COMMAND A' 'COMMAND B'
#include "analysis/diff/diff.h"

#include <algorithm>
#include <memory>

#include "analysis/chunks/temporary_store.h"
#include "analysis/diff/lines/first_line.h"
#include "analysis/filters/restyler.h"
#include "cli/patience.h"
#include "cli/questions.h"
#include "cli/scan_progress.h"
#include "cli/scope_options.h"
#include "cli/source_programs.h"
#include "cli/twin_runs.h"
#include "model/error.h"
#include "output/answers/diff_report.h"
#include "output/html/diff_page.h"
#include "trace/trace_reader.h"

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

TwinOptions twin_options(const DiffOptions& options, SourcePrograms& sources) {
  TwinOptions twins = options.twins;
  twins.trace = options.scope.trace_options();
  twins.max_size = options.scope.max_size;
  twins.trace.deterministic = options.deterministic;
  twins.trace.syntax = options.syntax.chosen();
  for (size_t side = 0; side < 2; ++side) {
    CommandWords& command = twins.commands[side] = split_command(options.subjects[side]);
    twins.named_programs[side] = command.argv.front();
    command.argv.front() = sources.program_for(command.argv.front());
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
  const auto reader = trace::open_trace(trace);
  return analysis::make_temporary_store([&](EventSink& store) {
    analysis::Restyler restyler({.syntax = syntax}, store);
    copy_events(*reader, restyler);
  });
}

// Two traces, which stay open for the report and the page, and what differs in them.
struct Comparison {
  Comparison(const Both<std::string>& paths, const DiffOptions& asked,
             std::optional<bool> have_same_input)
      : a(trace::open_trace(paths[0], trace::Passes::several)),
        b(trace::open_trace(paths[1], trace::Passes::several)) {
    analysis::diff::Options options{.have_same_input = have_same_input};
    for (const Level known : levels)
      if (output::name_of(known) == asked.level) options.level = known;
    if (asked.answer.wants_page()) options.alignment = &alignment;
    const ScanProgress progress({a.get(), b.get()});
    report = analysis::diff::compare_traces(*a, *b, options);
  }

  std::unique_ptr<trace::TraceReader> a;
  std::unique_ptr<trace::TraceReader> b;
  Report report;
  analysis::diff::Alignment alignment;
};

std::unique_ptr<Comparison> compare_saved(const DiffOptions& options) {
  const std::optional<Syntax> syntax = options.syntax.given();
  if (!syntax) return std::make_unique<Comparison>(options.subjects, options, std::nullopt);
  const Both<trace::ScratchFile> copies = {copy_in_syntax(options.subjects[0], *syntax),
                                           copy_in_syntax(options.subjects[1], *syntax)};
  return std::make_unique<Comparison>(Both<std::string>{copies[0].path(), copies[1].path()},
                                      options, std::nullopt);
}

std::unique_ptr<Comparison> run_and_compare(const TwinOptions& twins, const DiffOptions& options) {
  const TwinRuns runs(twins);
  auto comparison = std::make_unique<Comparison>(
      Both<std::string>{runs.trace_path(0), runs.trace_path(1)}, options, twins.have_same_input());
  runs.compare_output(comparison->report);
  return comparison;
}

// With every function folded, a trace holds just the system calls of the whole run.
void run_and_compare_output(TwinOptions twins, Report& report) {
  twins.trace.scope = {.reach = Scope::Reach::all, .skip = {"*"}, .follow_forks = true};
  twins.keep_in.clear();
  const TwinRuns runs(twins);
  const auto a = trace::open_trace(runs.trace_path(0), trace::Passes::several);
  const auto b = trace::open_trace(runs.trace_path(1), trace::Passes::several);
  compare_whole_output(*a, *b, report);
}

bool shows_no_difference_yet(const Report& report) {
  return report.verdict != analysis::diff::Verdict::different && report.gaps.empty();
}

// Where a difference could lie in what the traces don't show, the commands run again.
std::unique_ptr<Comparison> compare_commands(TwinOptions twins, const DiffOptions& options) {
  std::unique_ptr<Comparison> comparison = run_and_compare(twins, options);
  Scope& scope = twins.trace.scope;
  const bool needs_children = comparison->report.children_may_differ && !scope.follow_forks;
  // A child's folded calls would take yet another run.
  const bool needs_libraries = comparison->report.folded_calls_may_differ ||
                               (needs_children && comparison->report.level != Level::calls);
  if (shows_no_difference_yet(comparison->report) && (needs_libraries || needs_children)) {
    scope.follow_forks |= needs_children;
    if (needs_libraries) {
      scope.reach = std::max(scope.reach, Scope::Reach::libraries);
      scope.skip.clear();
    }
    comparison.reset();
    comparison = run_and_compare(twins, options);
    comparison->report.ran_again_with_libraries = needs_libraries;
    comparison->report.ran_again_with_children = needs_children;
  }
  Report& report = comparison->report;
  // A run that --max-steps cut short might take far too long as a whole.
  const bool is_limited = std::ranges::any_of(
      report.traces, [](const auto& trace) { return !trace.end || !trace.end->covers_scope(); });
  if (shows_no_difference_yet(report) && report.inputs_differ && !is_limited)
    run_and_compare_output(twins, report);
  return comparison;
}

void write_report(trace::OutputFile& file, const Report& report, const DiffOptions& options) {
  const output::DiffView view{options.places == 0 ? SIZE_MAX : options.places, options.show_noise};
  file.write(options.answer.wants_json()
                 ? output::diff_json(report, view)
                 : output::diff_text(report, view, output::Terminal::at(file.descriptor())));
}

int diff(const DiffOptions& options) {
  if (!options.run) refuse_run_options(options);
  SourcePrograms sources;
  const TwinOptions twins = options.run ? twin_options(options, sources) : TwinOptions();
  trace::OutputFile file(
      {.path = options.answer.path,
       .protected_paths =
           options.run ? twins.files_used() : std::vector{options.subjects[0], options.subjects[1]},
       .patience = patience});
  const std::unique_ptr<Comparison> comparison =
      options.run ? compare_commands(twins, options) : compare_saved(options);
  auto& [a, b, report, alignment] = *comparison;
  name_first_line(*a, *b, report);
  if (options.answer.wants_page()) {
    a->rewind();
    b->rewind();
    output::DiffPage(*a, *b).write(file, report, alignment);
  } else {
    write_report(file, report, options);
  }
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
                 "(the default for different builds). Output and the ending always count");
  options->answer.declare(command, {"text", "json", "html"});
  options->syntax.declare(command);
  command.option("--places", "N", options->places,
                 "How many places the text lists: 12 by default, 0 for all");
  command.flag("--show-noise", options->show_noise, "List what was set aside as noise");
  command.section("Run");
  command.flag("--run", options->run,
               "Trace both commands under equal conditions, and compare them; they run again "
               "if a difference could lie in what was not traced");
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
