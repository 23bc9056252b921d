// The options that say where events go and in which format, and the sink that they ask for.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cli/command.h"
#include "model/event_stream.h"
#include "trace/file/size_limit.h"

namespace ripwalk::cli {

struct SyntaxOption {
  std::string name;  // empty if not given

  void declare(Command& command);
  std::optional<Syntax> given() const;
  Syntax chosen() const { return given().value_or(Syntax::intel); }
};

struct OutputOptions {
  std::string path;
  std::string format;  // if empty, the path's extension decides
  SyntaxOption syntax;
  bool backtrace = false;
  bool stack = false;
  bool explain = false;

  void declare(Command& command);

  std::string chosen_format() const;
};

// The file, and the writer of the chosen format. finish() closes the file; without it, a file that
// no output has reached stays as it was. The first step is what allows replacing one.
class EventOutput : public EventSink {
 public:
  enum class Source : uint8_t { saved, live };
  // The path in `settings` is taken from `options`.
  EventOutput(const OutputOptions& options, trace::OutputSettings settings,
              Source source = Source::saved);

  void accept(const Event& event) override;
  bool takes_packed() const override { return writer_->takes_packed(); }
  void flush() override { writer_->flush(); }
  void finish() override;
  bool is_full() const override { return limit_.is_full(); }

  uint64_t steps_written() const { return limit_.steps_passed(); }
  const trace::OutputFile& file() const { return file_; }
  trace::OutputFile& file() { return file_; }
  EventSink& writer() { return *writer_; }
  bool is_terminal() const { return file_.is_terminal(); }
  bool is_default_stream() const { return is_default_stream_; }
  // It is stdout or stderr, where the traced program writes too.
  bool is_standard_stream() const { return file_.descriptor() <= STDERR_FILENO; }

 private:
  trace::OutputFile file_;
  std::unique_ptr<EventSink> writer_;
  trace::SizeLimit limit_;
  bool is_default_stream_;
};

// For the commands that give an answer as text or JSON.
struct AnswerOptions {
  std::string path;
  std::string format;  // if empty, JSON for a path that ends in .json

  void declare(Command& command, const std::vector<std::string>& formats = {"text", "json"});

  bool wants_json() const { return format.empty() ? path.ends_with(".json") : format == "json"; }
  bool wants_page() const { return format.empty() ? path.ends_with(".html") : format == "html"; }
};

}  // namespace ripwalk::cli
