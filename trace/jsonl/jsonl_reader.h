// Reads a saved trace, in bounded memory, as the events that the live run gave.
#pragma once

#include <memory>
#include <string>

#include "model/event_stream.h"
#include "trace/file/input_file.h"

namespace ripwalk::trace {

// Bad input is an Error with its file and line, thrown once all before it has been delivered. A
// trace that was filtered down to some lines may lack any record, the Header too.
class JsonlReader : public EventSource {
 public:
  // "-" is stdin, which can be rewound only with Passes::several.
  explicit JsonlReader(const std::string& path, Passes passes = Passes::one);
  ~JsonlReader() override;

  const Event* next() override;
  void rewind() override;

  // For when an answer is ready: warns if the trace was cut short, has lost steps or stopped early.
  // It skims the rest of a file for that, up to a limit, but doesn't wait for the rest of a stream.
  void warn_unless_whole();

  const std::string& name() const;

 private:
  class Parser;

  std::unique_ptr<Parser> parser_;
};

}  // namespace ripwalk::trace
