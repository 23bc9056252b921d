// A backtrace.
#pragma once

#include <string>
#include <vector>

#include "model/address.h"

namespace ripwalk {

struct InlinedCall {
  std::string function;
  std::string called_at;  // "file:line"
};

// What found a frame: the saved-rbp chain, call frame information, or a call seen in the trace.
enum class Via : uint8_t { rbp, cfi, call };

struct Frame {
  Address rip;  // a return address in all but the innermost and interrupted frames
  std::string loc;
  std::string src;
  std::vector<InlinedCall> inlined;  // innermost first
  Via via = Via::rbp;
  Address cfa;  // the value of rsp before this frame's function was called; 0 if unknown
};

using Backtrace = std::vector<Frame>;  // innermost first

// About how many bytes it takes up.
inline size_t footprint_of(const Backtrace& frames) {
  size_t total = frames.capacity() * sizeof(Frame);
  for (const Frame& frame : frames) total += frame.loc.size() + frame.src.size();
  return total;
}

}  // namespace ripwalk
