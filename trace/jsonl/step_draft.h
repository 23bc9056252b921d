// A step that is being read. It joins a batch only once its whole record has proved sound.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "model/step_batch.h"

namespace ripwalk::trace {

struct StepDraft {
  const Site* site = nullptr;
  int32_t depth = 0;
  bool taken = false;
  size_t used_registers = 0;
  std::array<RegisterValue, register_count> registers{};  // in the order of their enum
  size_t read_count = 0;
  std::vector<Access> accesses;

  void clear() {
    used_registers = read_count = 0;
    accesses.clear();
  }

  Step& add_to(StepBatch& batch) const {
    Step& step = batch.add(*site, used_registers, read_count, accesses.size() - read_count);
    step.depth = depth;
    step.taken = taken && site->flow == Flow::conditional;
    for (size_t i = 0; i < used_registers; ++i) step.first_register[i] = registers[i];
    for (size_t i = 0; i < accesses.size(); ++i) step.first_access[i] = accesses[i];
    return step;
  }
};

// Where the bytes of a value of `size` bytes go.
inline std::span<uint8_t> room_for(Datum& value, size_t size, StepBatch& batch) {
  value.word = 0;
  auto* bytes = reinterpret_cast<uint8_t*>(&value.word);
  if (size > 8) value.data = bytes = batch.allocate_bytes(size);
  return {bytes, size};
}

}  // namespace ripwalk::trace
