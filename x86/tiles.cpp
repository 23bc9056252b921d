#include "x86/tiles.h"

#include <algorithm>

namespace ripwalk::x86 {
namespace {

// The rows from `first` up to `end` are left. An interrupted instruction goes on at `first`.
struct Rows {
  uint32_t first;
  uint32_t end;
  uint32_t size;
};

Rows rows_left(const MemoryOperand& operand, const TileConfig& config) {
  constexpr size_t start_row = 1;
  constexpr size_t row_sizes = 16;  // 16 bits each, of which 64 needs only the low half
  constexpr size_t row_counts = 48;
  const size_t tile = operand.selection.tile;
  const uint32_t end = config[row_counts + tile];
  return {std::min<uint32_t>(config[start_row], end), end, config[row_sizes + 2 * tile]};
}

std::vector<AddressRange>& ranges_of(const MemoryOperand& operand, Footprint& footprint) {
  return operand.written ? footprint.writes : footprint.reads;
}

}  // namespace

void locate_tile(const Instruction& instruction, const Registers& before, const TileConfig& config,
                 Footprint& into) {
  into = {};
  const MemoryOperand& operand = instruction.memory.front();
  // The scaled index is the distance between rows, and no part of the first one's address.
  const uint64_t stride = operand.index ? before[*operand.index] * operand.scale : 0;
  MemoryOperand place = operand;
  place.scale = 0;
  const Rows rows = rows_left(operand, config);
  for (uint32_t row = rows.first; row < rows.end; ++row) {
    place.displacement = operand.displacement + row * stride;
    const Address start = effective_address(place, before);
    ranges_of(operand, into).push_back({start, start + rows.size});
  }
}

void drop_unmoved_rows(const Instruction& instruction, const TileConfig& after, Footprint& from) {
  const MemoryOperand& operand = instruction.memory.front();
  const Rows left = rows_left(operand, after);
  std::vector<AddressRange>& ranges = ranges_of(operand, from);
  ranges.resize(ranges.size() - std::min<size_t>(ranges.size(), left.end - left.first));
}

}  // namespace ripwalk::x86
