// Writes events as JSON Lines, the form that docs/format.md describes.
#pragma once

#include "model/event_stream.h"
#include "trace/json/json_text.h"
#include "trace/jsonl/step_writer.h"

namespace ripwalk::trace {

class JsonlWriter : public EventSink {
 public:
  explicit JsonlWriter(OutputFile& file, StepWriter::Code code = StepWriter::Code::fastest)
      : file_(file), steps_(file, code) {}

  void accept(const Event& event) override;
  void flush() override { file_.flush(); }

 private:
  void write_other(const Event& event);

  OutputFile& file_;
  StepWriter steps_;
  JsonText json_;
};

}  // namespace ripwalk::trace
