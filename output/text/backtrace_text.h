// Backtraces and signals as text. Each line ends with a newline.
#pragma once

#include <string>

#include "model/event.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// A line for each frame and inlined call, after `margin`. The middle of a long one is left out.
std::string backtrace_text(const Backtrace& frames, const Terminal& terminal,
                           std::string_view margin = "  ", size_t most_frames = 40);
// "f+4 ← main+9", with no newline.
std::string backtrace_summary(const Backtrace& frames, size_t most_frames = 12);

// "SIGSEGV (segmentation fault): nothing is mapped at 0x0", with no newline.
std::string signal_summary(const Signal& signal);

// What only someone who has followed the trace can add to a crash.
struct CrashContext {
  std::string source;    // the line's text, not yet safe
  std::string operands;  // "rax=0x0"
};
// For a fatal signal: the cause, the instruction and the backtrace.
std::string crash_text(const Signal& signal, const Terminal& terminal,
                       const CrashContext& context = {});

}  // namespace ripwalk::output
