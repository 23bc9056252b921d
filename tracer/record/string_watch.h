// Learns a folded call's string argument from the callee's own reads of it. By the time a call is
// recorded the process may be far ahead, and its memory no longer tells.
#pragma once

#include <array>
#include <cstdint>

#include "model/step.h"

namespace ripwalk::tracer {

class StringWatch {
 public:
  static constexpr size_t max_length = 64;

  StringWatch(size_t argument, Address start)
      : argument_(argument), range_{start, start + max_length} {}

  size_t argument() const { return argument_; }
  Address start() const { return range_.start; }

  // True once nothing more can be learnt.
  bool see(const Step& step) {
    for (const Access& access : step.accesses())
      if (access.range().overlaps(range_)) return learn(step);
    return false;
  }
  void fill(Argument& argument) const;

 private:
  bool learn(const Step& step);
  size_t known_length() const;

  size_t argument_;
  AddressRange range_;
  std::array<char, max_length> text_{};
  uint64_t known_ = 0;  // a bit a byte
  uint64_t overwritten_ = 0;
};

}  // namespace ripwalk::tracer
