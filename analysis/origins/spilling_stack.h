// A stack of numbers that keeps all but its top in a nameless temporary file. Small numbers take
// less room: a byte for each 7 bits.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trace/file/scratch_file.h"

namespace ripwalk::analysis {

class SpillingStack {
 public:
  explicit SpillingStack(size_t block_size = 4 << 20) : block_(block_size) {}

  // The byte that is pushed first, and popped last, is the one without the top bit.
  void push(uint64_t number) {
    push_byte(number & 0x7f);
    while ((number >>= 7) != 0) push_byte(number | 0x80);
  }
  uint64_t pop() {
    for (uint64_t number = 0;;) {
      if (used_ == 0) [[unlikely]]
        refill();
      const uint8_t byte = block_[--used_];
      number = number << 7 | (byte & 0x7f);
      if (byte < 0x80) return number;
    }
  }
  bool empty() const { return used_ == 0 && spilled_blocks_ == 0; }

 private:
  void push_byte(uint8_t byte) {
    if (used_ == block_.size()) [[unlikely]]
      spill();
    block_[used_++] = byte;
  }
  void spill();
  void refill();

  std::vector<uint8_t> block_;
  size_t used_ = 0;
  std::optional<trace::ScratchFile> file_;
  uint64_t spilled_blocks_ = 0;
};

}  // namespace ripwalk::analysis
