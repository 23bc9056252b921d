// A saved trace, in whichever format it is.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "model/event_stream.h"
#include "trace/file/input_file.h"

namespace ripwalk::trace {

// A trace that was filtered down to some of its records may lack any, the Header too.
class TraceReader : public EventSource {
 public:
  // For when an answer is ready: warns if the trace was cut short, has lost steps or stopped early.
  virtual void warn_unless_whole() = 0;
  virtual const std::string& name() const = 0;

 protected:
  void warn(std::string_view problem) const;
  void warn_unless_complete(uint64_t steps, const std::optional<End>& end) const;
};

// It knows the format by the content. "-" is stdin, which can be rewound only with Passes::several.
std::unique_ptr<TraceReader> open_trace(const std::string& path, Passes passes = Passes::one);

}  // namespace ripwalk::trace
