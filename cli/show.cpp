// ripwalk show TRACE
#include <fmt/format.h>
#include <sys/stat.h>

#include "analysis/filters/excerpt.h"
#include "analysis/filters/restyler.h"
#include "cli/questions.h"
#include "cli/scan_progress.h"
#include "model/error.h"
#include "model/event_kinds.h"
#include "trace/trace_reader.h"

namespace ripwalk::cli {
namespace {

struct ShowOptions {
  std::string trace;
  std::string steps;
  uint64_t thread = 0;
  std::vector<std::string> functions;
  std::vector<std::string> addresses;
  std::vector<std::string> variables;
  std::vector<std::string> registers;
  OutputOptions output;
};

// "100..200", "100..", "..200" or "100".
void choose_steps(analysis::Selection& selection, std::string_view text) {
  const size_t dots = text.find("..");
  const std::string_view first = text.substr(0, dots);
  const std::string_view last = dots == std::string_view::npos ? first : text.substr(dots + 2);
  const auto is_step = [](std::string_view part) {
    return part.find_first_not_of("0123456789,") == std::string_view::npos;
  };
  if (is_step(first) && (is_step(last) || last == "end")) {
    if (!first.empty()) selection.first = *parse_step(first);
    if (!last.empty()) selection.last = parse_step(last);
    if (selection.first <= selection.last.value_or(selection.first)) return;
  }
  throw Error(
      fmt::format("'{}' is no range of steps; write one as 100..200, 100.., ..200 or 100", text));
}

analysis::Selection selection_of(const ShowOptions& options) {
  analysis::Selection selection{.thread = chosen_thread(options.thread),
                                .functions = options.functions,
                                .variables = options.variables};
  choose_steps(selection, options.steps);
  for (const std::string& text : options.addresses) {
    const auto range = analysis::parse_range(text, 1);
    if (!range)
      throw Error(
          fmt::format("'{}' is no address such as 0x404028; for a name, use --variable", text));
    selection.addresses.push_back(*range);
  }
  for (const std::string& text : options.registers) {
    const auto place = analysis::parse_register(text);
    if (!place)
      throw Error(fmt::format("'{}' is no register; give {}", text, analysis::register_examples));
    selection.registers.push_back(*place);
  }
  return selection;
}

struct Discard : EventSink {
  void accept(const Event& /*event*/) override {}
  bool takes_packed() const override { return true; }
};

// Unless the output is a file, it may appear on the terminal from its first step on.
class BesideProgress : public EventSink {
 public:
  BesideProgress(EventOutput& out, trace::TraceReader& reader) : out_(out), progress_({&reader}) {
    struct stat file{};
    is_file_ = ::fstat(out.file().descriptor(), &file) == 0 && S_ISREG(file.st_mode);
  }

  void accept(const Event& event) override {
    if (!is_file_ && step_count_of(event) > 0) progress_.end();
    out_.accept(event);
  }
  bool takes_packed() const override { return out_.takes_packed(); }
  void flush() override { out_.flush(); }
  void finish() override {
    progress_.end();
    out_.finish();
  }

 private:
  EventOutput& out_;
  ScanProgress progress_;
  bool is_file_;
};

int show(const ShowOptions& options) {
  const analysis::Selection selection = selection_of(options);
  EventOutput out(options.output, {.protected_paths = {options.trace}, .replace_on_request = true});
  const bool replaces = out.file().keeps_old_contents();
  const auto reader =
      trace::open_trace(options.trace, replaces ? trace::Passes::several : trace::Passes::one);
  // A trial run finds a bad line while the old file is still there.
  if (replaces) {
    Discard nowhere;
    ScanProgress progress({reader.get()});
    analysis::copy_excerpt(*reader, selection, nowhere);
    progress.end();
    reader->warn_unless_whole();
    reader->rewind();
    out.file().allow_replacing();
  }
  BesideProgress beside(out, *reader);
  analysis::Restyler restyler({options.output.syntax.given(), options.output.backtrace}, beside);
  analysis::copy_excerpt(*reader, selection, restyler);
  if (!replaces) reader->warn_unless_whole();
  return 0;
}

}  // namespace

Action declare_show(Command& command) {
  auto options = std::make_shared<ShowOptions>();
  command.option("TRACE", "", options->trace, "A .rip, .jsonl or .jsonl.zst trace; - is stdin");
  command.section("Which steps");
  command.option("--steps", "FIRST..LAST", options->steps, "A range; either end may be left out");
  command.option("--function", "NAME", options->functions, "Each call of it, with its callees");
  command.option("--thread", "N", options->thread, "One thread, as the trace numbers them");
  command.option("--address", "ADDRESS[+SIZE]", options->addresses, "Those that read or write it");
  command.option("--variable", "NAME", options->variables, "Those that read or write it");
  command.option("--register", "NAME", options->registers, "Those that read or write it");
  options->output.declare(command);
  command.examples(
      "  ripwalk show t.rip --steps 100..140 --stack\n"
      "  ripwalk show t.rip --variable total\n"
      "  ripwalk show t.rip --format callgrind -o callgrind.out");
  return [options] { return show(*options); };
}

}  // namespace ripwalk::cli
