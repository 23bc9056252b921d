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

  // Uninitialised storage for a run of steps, handed out in order.
  struct Room {
    // A step with room for its values, which the caller fills in.
    Step& add(const Site& site, uint32_t written, uint32_t reads, uint32_t writes) {
      Step& step = *steps++;
      step = {.site = &site,
              .first_register = registers,
              .first_access = accesses,
              .detail = nullptr,
              .depth = 0,
              .read_count = reads,
              .write_count = writes,
              .register_count = static_cast<uint8_t>(written),
              .taken = false};
      registers += written;
      accesses += reads + writes;
      return step;
    }

    Step* steps;
    RegisterValue* registers;
    Access* accesses;
  };

  // The steps count as added at once.
  [[gnu::always_inline]] Room reserve(size_t steps, size_t registers, size_t accesses) {
    size_ += steps;
    if (size_ > steps_.size()) [[unlikely]]
      grow();
    return {steps_.data() + (size_ - steps), registers_.allocate(registers),
            accesses_.allocate(accesses)};
  }
  Step& add(const Site& site, uint32_t registers, uint32_t reads, uint32_t writes) {
    return reserve(1, registers, reads + writes).add(site, registers, reads, writes);
  }
  Step& add_copy(const Step& step);

  StepDetail& detail_of(Step& step);
  Datum store(std::span<const uint8_t> bytes);
  uint8_t* allocate_bytes(size_t size) {
    stored_bytes_ += size;
    return bytes_.allocate(size);
  }

  std::span<const Step> steps() const { return {steps_.data(), size_}; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  // Time to hand the batch on; it can still take more.
  bool full() const { return size() >= usual_size || stored_bytes_ >= max_valued_bytes; }
  void clear();
  // The bytes that it takes up, with those that it keeps for reuse.
  size_t footprint() const;

 private:
  void grow();

  std::vector<Step> steps_;  // the first size_ are in use
  size_t size_ = 0;
  Arena<RegisterValue> registers_;
  Arena<Access> accesses_;
  Arena<uint8_t> bytes_;
  size_t stored_bytes_ = 0;
  std::deque<StepDetail> details_;
};

}  // namespace ripwalk
