// All that is fixed about a block of packed steps. Its instructions follow each other in memory,
// and only the last may branch. One that loads rsp is a block by itself.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "model/step_shape.h"

namespace ripwalk {

// Positions count words from the start of the block's.
struct alignas(64) BlockShape {
  struct Member {
    const Site* site;
    StepShape shape;
  };
  struct AccessValue {
    uint16_t at;
    uint8_t size;
    bool is_write;
  };
  // The last value that the block gives a register.
  struct Result {
    uint16_t at;
    Register reg;
    uint8_t size;
  };

  BlockShape(uint32_t number, std::span<const Member> all);

  // Whether these are its instructions.
  bool has(std::span<const Member> others) const;
  [[gnu::always_inline]] void update(Registers& registers, const uint64_t* words) const {
    for (const Result result : word_results) registers[result.reg] = words[result.at];
    if (writes_wide) [[unlikely]]
      update_wide(registers, words);
  }
  void update_wide(Registers& registers, const uint64_t* words) const;

  // What most consumers need comes first.
  uint32_t id;  // dense among the shapes of its maker
  uint16_t step_count;
  uint16_t word_count = 0;
  uint8_t access_count = 0;
  bool writes_wide = false;
  Flow flow;  // of the last step
  bool loads_rsp;
  bool enters_allocator;    // as its first step does
  bool may_leave_function;  // as its last step may
  // The results that the call stack depends on.
  std::optional<uint16_t> rsp_at;
  std::optional<uint16_t> rbp_at;
  std::optional<uint16_t> last_read_at;  // if the last step reads up to a word
  const Site* first;
  const Site* last;
  std::vector<Result> word_results;
  std::vector<AccessValue> accesses;
  RegisterSet written;
  std::vector<Result> wide_results;
  std::vector<Member> members;
};

// Appends the block's steps.
void unpack(const PackedBlock& block, StepBatch& into);

// Shapes live as long as their sites do. The same sites always get the same one.
class BlockShapes {
 public:
  const BlockShape& shape_of(std::span<const BlockShape::Member> members);
  void clear();

 private:
  std::deque<BlockShape> shapes_;
  std::unordered_multimap<const Site*, const BlockShape*> by_first_site_;
};

// What one consumer keeps for each shape. It starts as T{}.
template <typename T>
class ShapeTable {
 public:
  [[gnu::always_inline]] T& operator[](const BlockShape& shape) {
    if (shape.id >= size_) [[unlikely]]
      entries_.resize(size_ = shape.id + 1);
    return entries_[shape.id];
  }
  const std::vector<T>& all() const { return entries_; }

 private:
  std::vector<T> entries_;
  size_t size_ = 0;
};

}  // namespace ripwalk
