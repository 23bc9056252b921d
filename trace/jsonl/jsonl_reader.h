// Reads a saved trace, in bounded memory, as the events that the live run gave.
#pragma once

#include <memory>
#include <string>

#include "trace/trace_reader.h"

namespace ripwalk::trace {

// Bad input is an Error with its file and line, thrown once all before it has been delivered.
class JsonlReader : public TraceReader {
 public:
  explicit JsonlReader(std::unique_ptr<InputFile> input);
  explicit JsonlReader(const std::string& path, Passes passes = Passes::one)
      : JsonlReader(std::make_unique<InputFile>(path, passes)) {}
  ~JsonlReader() override;

  const Event* next() override;
  void rewind() override;
  // It skims the rest of a file for that, up to a limit, but doesn't wait for the rest of a stream.
  void warn_unless_whole() override;
  const std::string& name() const override;

 private:
  class Parser;

  std::unique_ptr<Parser> parser_;
};

}  // namespace ripwalk::trace
