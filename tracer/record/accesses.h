// Turns the ranges that an instruction or system call touched into a step with values.
#pragma once

#include <span>
#include <vector>

#include "model/memory_reader.h"
#include "model/step_batch.h"
#include "x86/locate.h"

namespace ripwalk::tracer {

// Memory as it was before an instruction ran.
class MemorySnapshot final : public MemoryReader {
 public:
  void clear() { pieces_.clear(), bytes_.clear(); }
  // Keeps the first max_valued_bytes of these.
  void capture(const MemoryReader& memory, std::span<const AddressRange> ranges);
  size_t read(Address address, std::span<uint8_t> into) const override;

 private:
  struct Piece {
    AddressRange range;
    size_t offset;
  };

  std::vector<Piece> pieces_;
  std::vector<uint8_t> bytes_;
};

struct StepValues {
  std::span<const Register> written;
  const Registers& registers;  // after
  const x86::Footprint& footprint;
  const MemoryReader& read;  // what the reads saw
  const MemoryReader& old;
  const MemoryReader& now;
};

Step& add_step(StepBatch& batch, const Site& site, const StepValues& values);

}  // namespace ripwalk::tracer
