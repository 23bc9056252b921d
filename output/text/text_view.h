// The trace for people to read. It works from events alone, so a live run and its saved trace give
// the same text.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "model/event_stream.h"
#include "output/file/output_file.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

struct TextOptions {
  Terminal terminal;
  std::optional<Syntax> syntax;  // by default the trace's own
  bool stack = false;
  bool explain = false;
  bool backtrace = false;
  // If set, only the steps that it picks are shown, and no folded calls or states. The view must
  // still be given all events, since it follows registers and calls.
  std::function<bool(ThreadNumber, uint64_t number, const Step&)> selection;
};

std::unique_ptr<EventSink> make_text_view(OutputFile& file, TextOptions options);

}  // namespace ripwalk::output
