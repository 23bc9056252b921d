// The trace format of Tenet, the trace explorer for IDA: a line for each step of one thread, with
// the rip that is about to run and the effects of what ran before it.
#pragma once

#include <optional>
#include <string>

#include "model/event_stream.h"
#include "trace/file/output_file.h"

namespace ripwalk::output {

class TenetWriter : public EventSink {
 public:
  explicit TenetWriter(trace::OutputFile& file) : file_(file) {}

  void accept(const Event& event) override;
  void flush() override { file_.flush(); }

 private:
  void note(const RegisterSubset& registers);
  void note(const RegisterValue& value);
  void note(std::string_view kind, const Access& access);
  void write(const Step& step);

  trace::OutputFile& file_;
  std::optional<ThreadNumber> thread_;  // the first that does anything
  bool warned_ = false;
  // What the next line has to say.
  Registers registers_;
  uint32_t changed_ = 0;  // a bit for each general register
  std::string memory_;
};

}  // namespace ripwalk::output
