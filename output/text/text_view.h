// The trace for people to read. It works from events alone, so a live run and its saved trace give
// the same text.
#pragma once

#include <memory>

#include "model/event_stream.h"
#include "output/file/output_file.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// The syntax is the header's, and a step shows a backtrace if it has one.
struct TextOptions {
  Terminal terminal;
  bool stack = false;
  bool explain = false;
};

std::unique_ptr<EventSink> make_text_view(OutputFile& file, TextOptions options);

}  // namespace ripwalk::output
