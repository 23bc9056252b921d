#include "analysis/heap/heap_picture.h"

#include <algorithm>

namespace ripwalk::analysis {
namespace {

constexpr size_t most_leaves_of_a_variable = 256;

class Painting {
 public:
  Painting(const ProcessState& process, const MemoryReader& memory, const Blocks& blocks,
           HeapLimits limits)
      : process_(process), memory_(memory), blocks_(blocks), limits_(std::move(limits)) {}

  HeapPicture paint(std::span<const Value> variables) && {
    for (const Value& variable : variables)
      for (const Value& leaf : leaves_of(variable, most_leaves_of_a_variable))
        if (const std::optional<Arrow> arrow = follow(leaf)) note_reach(*arrow, variable, leaf);
    for (size_t index = 0; index < picture_.blocks.size(); ++index) fill(index);
    return std::move(picture_);
  }

 private:
  // The members of a library's class have reserved names, which tell a reader nothing.
  void note_reach(Arrow arrow, const Value& variable, const Value& leaf) {
    const std::string name = leaf.name.substr(0, leaf.name.find("._", variable.name.size()));
    std::vector<std::string>& names = picture_.blocks[arrow.block].reached_by;
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }

  bool is_spent() {
    const bool has_run_out = limits_.is_spent && limits_.is_spent();
    picture_.is_cut |= has_run_out;
    return has_run_out;
  }

  std::optional<Arrow> follow(const Value& leaf) {
    if (leaf.type->kind != TypeKind::pointer) return std::nullopt;
    if (leaf.address() && process_.kind_of(*leaf.address()) != AddressKind::stack && is_spent())
      return std::nullopt;
    const Address address{leaf.number(memory_).value_or(0)};
    const std::optional<HeapBlock> block = block_pointed_to(address, process_, blocks_);
    if (!block) return std::nullopt;

    auto drawn = std::ranges::find_if(picture_.blocks,
                                      [&](const DrawnBlock& one) { return one.block.is(*block); });
    if (drawn == picture_.blocks.end()) {
      picture_.is_cut |= picture_.blocks.size() == limits_.blocks;
      if (picture_.blocks.size() == limits_.blocks) return std::nullopt;
      drawn = picture_.blocks.insert(drawn, {*block});
    }
    const Arrow arrow{static_cast<size_t>(drawn - picture_.blocks.begin()),
                      address - block->range.start};
    const Type* const type = process_.types->pointee_of(*leaf.type);
    if (drawn->cells.empty() && is_better_type(*block, drawn->type, type, arrow.offset)) {
      drawn->type = type;
      drawn->count = count_in(*block, *type);
    }
    return arrow;
  }

  void fill(size_t index) {
    if (picture_.blocks[index].block.freed) return;
    std::vector<HeapCell> cells;
    for (Value& value : cells_of(picture_.blocks[index].block, picture_.blocks[index].type,
                                 {process_.architecture, limits_.cells}, picture_.made_types))
      cells.push_back({std::move(value)});
    // From here on its type is settled, even if it points to itself.
    picture_.blocks[index].cells = cells;

    const AddressRange range = picture_.blocks[index].block.range;
    size_t count = 0;
    for (; count < cells.size() && !is_spent(); ++count) {
      constexpr uint64_t most_shown = 256;
      cells[count].value.read(memory_, most_shown);  // so that its cost counts
      cells[count].arrow = follow(cells[count].value);
    }

    DrawnBlock& drawn = picture_.blocks[index];
    if (count < cells.size() || count == limits_.cells) {
      const Value* const last = count > 0 ? &cells[count - 1].value : nullptr;
      const Address end = last ? *last->address() + last->type->size : range.start;
      drawn.bytes_left_out = range.end - std::min(range.end, end);
    }
    cells.resize(count);
    drawn.cells = std::move(cells);
  }

  const ProcessState& process_;
  const MemoryReader& memory_;
  const Blocks& blocks_;
  HeapLimits limits_;
  HeapPicture picture_;
};

}  // namespace

HeapPicture paint_heap(std::span<const Value> variables, const ProcessState& process,
                       const MemoryReader& memory, const Blocks& blocks, HeapLimits limits) {
  return Painting(process, memory, blocks, std::move(limits)).paint(variables);
}

}  // namespace ripwalk::analysis
