// Owns a run of steps and all that they point to, sites aside. Reuse allocates nothing.
#pragma once

#include <deque>
#include <span>
#include <vector>

#include "model/arena.h"
#include "model/step.h"

namespace ripwalk {

class StepBatch {
 public:
  // Small enough for a batch to stay in the CPU's cache between its maker and its sink.
  static constexpr size_t usual_size = 1024;

  // Adds a step with room for its values, which the caller fills in.
  Step& add(const Site& site, uint32_t registers, uint32_t reads, uint32_t writes) {
    return steps_.emplace_back(Step{.site = &site,
                                    .first_register = registers_.allocate(registers),
                                    .first_access = accesses_.allocate(reads + writes),
                                    .detail = nullptr,
                                    .depth = 0,
                                    .read_count = reads,
                                    .write_count = writes,
                                    .register_count = static_cast<uint8_t>(registers),
                                    .taken = false});
  }
  Step& add_copy(const Step& step);

  StepDetail& detail_of(Step& step);
  Datum store(std::span<const uint8_t> bytes);
  uint8_t* allocate_bytes(size_t size) {
    stored_bytes_ += size;
    return bytes_.allocate(size);
  }

  std::span<const Step> steps() const { return steps_; }
  size_t size() const { return steps_.size(); }
  bool empty() const { return steps_.empty(); }
  // Time to hand the batch on; it can still take more.
  bool full() const { return size() >= usual_size || stored_bytes_ >= max_valued_bytes; }
  void clear();

 private:
  std::vector<Step> steps_;
  Arena<RegisterValue> registers_;
  Arena<Access> accesses_;
  Arena<uint8_t> bytes_;
  size_t stored_bytes_ = 0;
  std::deque<StepDetail> details_;
};

}  // namespace ripwalk
