// A stack of words that keeps all but its top in a nameless temporary file.
#pragma once

#include <cstdint>
#include <vector>

#include "model/descriptor.h"

namespace ripwalk::analysis {

class SpillingStack {
 public:
  explicit SpillingStack(size_t block_words = 1 << 19) : block_words_(block_words) {}

  void push(uint64_t word) {
    if (top_.size() == block_words_) [[unlikely]]
      spill();
    top_.push_back(word);
  }
  uint64_t pop() {
    if (top_.empty()) [[unlikely]]
      refill();
    const uint64_t word = top_.back();
    top_.pop_back();
    return word;
  }
  bool empty() const { return top_.empty() && spilled_blocks_ == 0; }

 private:
  void spill();
  void refill();

  size_t block_words_;
  std::vector<uint64_t> top_;
  Descriptor file_;
  uint64_t spilled_blocks_ = 0;
};

}  // namespace ripwalk::analysis
