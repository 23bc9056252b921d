// What `run` and `attach` write: the trace, and beside it on stderr its progress, a crash and the
// closing summary.
#pragma once

#include <chrono>
#include <optional>

#include "analysis/filters/last_steps.h"
#include "cli/output_options.h"
#include "tracer/options.h"

namespace ripwalk::cli {

class LiveOutput : public EventSink {
 public:
  // It fills in the parts of `trace` that concern the output. `command` is what a user would type
  // to trace the same again, but for the output.
  LiveOutput(const OutputOptions& options, output::OutputSettings settings,
             tracer::TraceOptions& trace, std::string command);

  void accept(const Event& event) override;
  void flush() override { sink().flush(); }
  void finish() override;

  // Whether the user is reading the trace itself, so that nothing in it need be said again.
  bool is_on_screen() const { return is_on_screen_; }
  void summarize(const tracer::TraceResult& result) const;

 private:
  using Clock = std::chrono::steady_clock;

  EventSink& sink() { return last_ ? static_cast<EventSink&>(*last_) : output_; }
  void show_progress(uint64_t steps);
  void clear_progress();
  void suggest_why(const tracer::TraceResult& result) const;

  EventOutput output_;
  std::optional<analysis::LastSteps> last_;
  std::string saved_trace_;  // the path, if `why` can read it
  std::string command_;
  Scope scope_;
  bool is_on_screen_;
  Architecture architecture_ = Architecture::x86_64;
  std::optional<Signal> crash_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point next_progress_ = started_ + std::chrono::seconds(1);
  bool shows_progress_ = false;
};

// As it would be typed to a shell.
std::string shell_word(const std::string& word);

}  // namespace ripwalk::cli
