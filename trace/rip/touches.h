// Which bytes the steps of a chunk touched. A question reads this instead of the chunk's steps.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "model/interval_map.h"
#include "trace/rip/container.h"
#include "trace/rip/prediction/shadow_memory.h"

namespace ripwalk::trace {

// Fills Section::pages and Section::page_bits, packed.
void pack_touches(const ShadowMemory& memory, BySection<std::string>& sections);

enum class Touch : uint8_t { any, write };

class Touches {
 public:
  // The source must outlive this.
  Touches(const ContainerReader& file, size_t chunk);
  explicit Touches(const PackedChunk& chunk);

  // The parts of `wanted` that the process's steps touched so. They may overlap.
  std::vector<AddressRange> parts_of(const RangeSet& wanted, Touch touch, ProcessNumber process);

 private:
  void read_list(std::string_view bytes);
  std::string_view bits_of(size_t page);
  void add_parts(size_t page, AddressRange range, Touch touch, std::vector<AddressRange>& parts);

  std::function<std::string(uint64_t offset, uint64_t size)> read_bits_;  // still packed
  std::vector<ShadowMemory::Key> pages_;                                  // sorted
  std::vector<uint64_t> group_starts_{0};
  std::map<size_t, std::string> bits_;  // of a few pages that have been asked for
  size_t unpacked_ = SIZE_MAX;          // during a question, the number of `group_`
  std::string group_;
  std::vector<ShadowMemory::Unvalued> unvalued_;
};

}  // namespace ripwalk::trace
