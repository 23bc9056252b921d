// A trace as a page to step through; docs/page.md shows it.
#pragma once

#include "output/html/recording.h"
#include "trace/file/output_file.h"

namespace ripwalk::output {

// Writes nothing before finish(), and nothing at all of a trace that is too long.
class TracePageWriter final : public EventSink {
 public:
  explicit TracePageWriter(trace::OutputFile& file) : file_(file) {}

  void accept(const Event& event) override { recording_.accept(event); }
  void finish() override;

 private:
  trace::OutputFile& file_;
  html::Recording recording_;
};

}  // namespace ripwalk::output
