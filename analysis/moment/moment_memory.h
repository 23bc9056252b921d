// All that a .rip file tells of a process's memory at one moment.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "analysis/moment/replay.h"
#include "model/interval_map.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

class MomentMemory final : public MemoryReader {
 public:
  // The position's machine knows the stacks. Anything else is looked up when it is first read.
  MomentMemory(trace::RipReader& store, const Position& position);
  ~MomentMemory() override;

  void leave_unknown(RangeSet ranges) { unknown_ = std::move(ranges); }

  size_t read(Address address, std::span<uint8_t> into) const override;
  // Appends each byte of the range, known or not.
  void read_all(AddressRange range, std::vector<std::optional<uint8_t>>& into) const;

  // What the reads so far have cost.
  uint64_t decoded_steps() const;

 private:
  struct Lookup;

  void read_in_page(AddressRange range, std::vector<std::optional<uint8_t>>& into) const;

  trace::RipReader& store_;
  const Position& position_;
  RangeSet unknown_;
  mutable std::unique_ptr<Lookup> lookup_;
};

}  // namespace ripwalk::analysis
