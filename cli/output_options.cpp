#include "cli/output_options.h"

#include "analysis/chunks/checkpointer.h"
#include "model/error.h"
#include "model/event_kinds.h"
#include "output/exports/callgrind.h"
#include "output/exports/folded_stacks.h"
#include "output/exports/perfetto.h"
#include "output/exports/tenet.h"
#include "output/html/trace_page.h"
#include "output/text/text_view.h"
#include "trace/jsonl/jsonl_writer.h"
#include "trace/rip/rip_writer.h"

namespace ripwalk::cli {
namespace {

std::unique_ptr<EventSink> make_writer(const OutputOptions& options, trace::OutputFile& file,
                                       EventOutput::Source source) {
  const std::string format = options.chosen_format();
  if (format != "text" && (options.stack || options.explain))
    throw Error(
        "--stack and --explain are for text; leave them out here, and give them to "
        "'ripwalk show' later");
  if (format == "text")
    return output::make_text_view(
        file, {output::Terminal::at(file.descriptor()), options.stack, options.explain});
  if (format == "jsonl") return std::make_unique<trace::JsonlWriter>(file);
  if (format == "rip") {
    if (file.is_terminal() || file.name().ends_with(".zst"))
      throw Error("a .rip file is binary and already compressed; give it a name, as in -o t.rip");
    using enum trace::RipWriter::Encoding;
    return std::make_unique<trace::RipWriter>(
        file, analysis::make_checkpointer(),
        source == EventOutput::Source::live ? in_background : at_once);
  }
  if (format == "html") return std::make_unique<output::TracePageWriter>(file);
  if (format == "perfetto") return std::make_unique<output::PerfettoWriter>(file);
  if (format == "tenet") return std::make_unique<output::TenetWriter>(file);
  if (format == "folded") return std::make_unique<output::FoldedStacksWriter>(file);
  if (format == "callgrind") return std::make_unique<output::CallgrindWriter>(file);
  throw Error("there is no writer for the format " + format);
}

trace::OutputSettings with_path(trace::OutputSettings settings, const std::string& path) {
  settings.path = path;
  return settings;
}

}  // namespace

void SyntaxOption::declare(Command& command) {
  command.choice("--syntax", {"intel", "att"}, name,
                 "Assembly syntax; intel, or a saved trace's own, by default");
}

std::optional<Syntax> SyntaxOption::given() const {
  if (name.empty()) return std::nullopt;
  return name == "att" ? Syntax::att : Syntax::intel;
}

void OutputOptions::declare(Command& command) {
  command.section("Output");
  command.option("-o,--output", "FILE", path,
                 "Write to FILE: .rip, .jsonl, .jsonl.zst, .html, else text; - is stdout");
  command.choice("--format",
                 {"text", "rip", "jsonl", "html", "perfetto", "tenet", "folded", "callgrind"},
                 format, "The format, whatever the file's name");
  syntax.declare(command);
  command.flag("--backtrace", backtrace, "A backtrace with every instruction");
  command.flag("--stack", stack, "Text only: draw the stack as it changes");
  command.flag("--explain", explain, "Text only: explain each instruction and its encoding");
}

std::string OutputOptions::chosen_format() const {
  if (!format.empty()) return format;
  if (path.ends_with(".rip")) return "rip";
  if (path.ends_with(".jsonl") || path.ends_with(".jsonl.zst")) return "jsonl";
  return path.ends_with(".html") ? "html" : "text";
}

EventOutput::EventOutput(const OutputOptions& options, trace::OutputSettings settings,
                         Source source)
    : file_(with_path(std::move(settings), options.path)),
      writer_(make_writer(options, file_, source)),
      limit_(*writer_, file_),
      is_default_stream_(options.path.empty()) {}

void EventOutput::accept(const Event& event) {
  if (step_count_of(event) > 0) file_.allow_replacing();
  limit_.accept(event);
}

void EventOutput::finish() {
  writer_->finish();
  file_.close();
}

void AnswerOptions::declare(Command& command, const std::vector<std::string>& formats) {
  command.section("Output");
  command.option("-o,--output", "FILE", path, "Write to FILE instead of stdout");
  command.choice("--format", formats, format, "The format; text by default");
}

}  // namespace ripwalk::cli
