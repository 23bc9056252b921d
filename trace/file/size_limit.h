// Ends a trace, between two steps, when the file that it is written to has reached its limit.
#pragma once

#include "model/event_stream.h"
#include "trace/file/output_file.h"

namespace ripwalk::trace {

// From then on only a crash and the End pass. That counts the steps written, and gives the reason.
class SizeLimit : public EventSink {
 public:
  // `writer` writes to `file`.
  SizeLimit(EventSink& writer, OutputFile& file) : writer_(writer), file_(file) {}

  void accept(const Event& event) override;
  bool takes_packed() const override { return writer_.takes_packed(); }
  void flush() override { writer_.flush(); }
  void finish() override { writer_.finish(); }
  bool is_full() const override { return is_full_; }

  uint64_t steps_passed() const { return steps_; }

 private:
  void pass(const Steps& steps);

  EventSink& writer_;
  OutputFile& file_;
  uint64_t steps_ = 0;
  bool is_full_ = false;
};

}  // namespace ripwalk::trace
