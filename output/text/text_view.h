// The trace for people to read. It works from events alone, so a live run and its saved trace give
// the same text.
#pragma once

#include <memory>
#include <unordered_set>

#include "model/event_stream.h"
#include "output/text/terminal.h"
#include "trace/file/output_file.h"

namespace ripwalk::output {

// The syntax is the header's, and a step shows a backtrace if it has one.
struct TextOptions {
  Terminal terminal;
  bool stack = false;
  bool explain = false;
};

class TextView : public EventSink {
 public:
  // Drops what it has cached for each site, and gives the few sites that it still points to.
  virtual std::unordered_set<const Site*> release_sites() = 0;
};

std::unique_ptr<TextView> make_text_view(trace::OutputFile& file, TextOptions options);

}  // namespace ripwalk::output
