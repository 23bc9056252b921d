// The memory that a record shows, for instructions whose ranges only x86::locate() knows.
#pragma once

#include <algorithm>

#include "model/memory_reader.h"
#include "tracer/burst/block.h"
#include "x86/locate.h"

namespace ripwalk::tracer::burst {

// The bytes of some ranges, one after another.
class LoggedMemory final : public MemoryReader {
 public:
  LoggedMemory(std::span<const AddressRange> ranges, const uint8_t* bytes)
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

struct LoggedOperands {
  LoggedOperands(const TranslatedInstruction& copy, const uint8_t* record,
                 const x86::Footprint& footprint)
      : read(footprint.reads, record + copy.record.before),
        old(footprint.writes,
            is_repeated(copy) ? read.end() : record + copy.record.written_before()),
        now(footprint.writes, is_repeated(copy) ? old.end() : record + copy.record.after) {}

  LoggedMemory read;
  LoggedMemory old;
  LoggedMemory now;

 private:
  static bool is_repeated(const TranslatedInstruction& copy) {
    return copy.kind == TranslatedInstruction::Kind::repeated;
  }
};

}  // namespace ripwalk::tracer::burst
