// Moments of a trace, finer than its step numbers.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>

#include "model/address.h"

namespace ripwalk::analysis {

// Just before an item of a chunk. An item is a step or another event.
struct Time {
  size_t chunk = 0;
  uint32_t index = 0;

  friend auto operator<=>(const Time&, const Time&) = default;
  Time after() const { return {chunk, index + 1}; }
};

// The items from `first` up to, but without, `end`.
struct TimeSpan {
  Time first;
  Time end;
};

// The same within one chunk.
struct IndexSpan {
  uint32_t first = 0;
  uint32_t end = 0;

  bool empty() const { return first >= end; }
};

enum class Direction : uint8_t { forward, backward };

// A time, and the thread that it is seen from.
struct Cursor {
  Time time;
  ThreadNumber thread{};
};

}  // namespace ripwalk::analysis
