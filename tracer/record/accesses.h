// Turns the ranges that an instruction or system call touched into a step with values.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "model/memory_reader.h"
#include "model/step_batch.h"
#include "x86/locate.h"

namespace ripwalk::tracer {

// The bytes of some ranges, one after another.
class PackedMemory final : public MemoryReader {
 public:
  PackedMemory(std::span<const AddressRange> ranges, const uint8_t* bytes)
      : ranges_(ranges), bytes_(bytes) {}

  const uint8_t* end() const {
    const uint8_t* bytes = bytes_;
    for (const AddressRange range : ranges_) bytes += range.size();
    return bytes;
  }

  size_t read(Address address, std::span<uint8_t> into) const override {
    const uint8_t* bytes = bytes_;
    for (const AddressRange range : ranges_) {
      if (range.contains(address) && into.size() <= range.end - address) {
        std::copy_n(bytes + (address - range.start), into.size(), into.begin());
        return into.size();
      }
      bytes += range.size();
    }
    return 0;
  }

 private:
  std::span<const AddressRange> ranges_;
  const uint8_t* bytes_;
};

// Memory as it was before an instruction ran.
class MemorySnapshot final : public MemoryReader {
 public:
  void clear() { ranges_.clear(), bytes_.clear(); }
  // Keeps the first max_valued_bytes of these.
  void capture(const MemoryReader& memory, std::span<const AddressRange> ranges);
  size_t read(Address address, std::span<uint8_t> into) const override {
    return PackedMemory(ranges_, bytes_.data()).read(address, into);
  }

 private:
  std::vector<AddressRange> ranges_;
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
