// What `run` and `attach` write: the trace, and beside it on stderr its progress, a crash and the
// closing summary.
#pragma once

#include <map>
#include <optional>

#include "analysis/last/last_steps.h"
#include "cli/output_options.h"
#include "cli/progress_line.h"
#include "cli/scope_options.h"

namespace ripwalk::cli {

class LiveOutput : public EventSink {
 public:
  // It fills in the parts of `trace` that concern the output. `command` is what a user would type
  // to trace the same again, but for the output; it is empty for a process that was found running.
  LiveOutput(const OutputOptions& options, const ScopeOptions& scope,
             trace::OutputSettings settings, tracer::TraceOptions& trace, std::string command);

  void accept(const Event& event) override;
  bool takes_packed() const override {
    return last_ ? last_->takes_packed() : output_.takes_packed();
  }
  void flush() override { sink().flush(); }
  void finish() override;
  bool is_full() const override { return output_.is_full(); }
  void expect(const ComingCall& call) override;
  void expect_unseen_calls() override;

  // Whether the user is reading the trace itself, so that nothing in it need be said again.
  bool is_on_screen() const { return is_on_screen_; }
  void summarize(const tracer::TraceResult& result) const;
  // The trace stopped early, and not at a limit that the user gave.
  bool has_failed(const tracer::TraceResult& result) const;

 private:
  EventSink& sink() { return last_ ? static_cast<EventSink&>(*last_) : output_; }
  void clear_progress();
  void warn_of_losses() const;
  bool holds_the_crash(const tracer::TraceResult& result) const;
  void suggest_why(const tracer::TraceResult& result) const;
  void suggest_replay(const tracer::TraceResult& result) const;

  std::optional<analysis::LastSteps> last_;  // it has the sites that the output points to
  EventOutput output_;
  std::string saved_trace_;  // the path, if `why` can read it
  std::string command_;
  Scope scope_;
  bool has_own_size_limit_;
  bool is_on_screen_;
  bool writes_jsonl_;
  uint64_t bytes_written_ = 0;  // once it is finished
  Architecture architecture_ = Architecture::x86_64;
  std::map<ThreadNumber, ProcessNumber> children_;  // the threads of other processes than the first
  std::optional<Signal> crash_;
  std::optional<ProgressLine> progress_;
};

}  // namespace ripwalk::cli
