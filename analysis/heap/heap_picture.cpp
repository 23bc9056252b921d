#include "analysis/heap/heap_picture.h"

#include <algorithm>

namespace ripwalk::analysis {
namespace {

constexpr size_t most_leaves_of_a_variable = 256;

bool is_polymorphic(const Type& type) {
  return !type.fields.empty() && type.fields[0].name.starts_with("_vptr");
}

bool ends_in_open_array(const Type& type) {
  return type.kind == TypeKind::structure && !type.fields.empty() &&
         type.fields.back().type.kind == TypeKind::array && type.fields.back().type.size == 0;
}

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
    if (!process_.may_be_heap(address)) return std::nullopt;
    const std::optional<HeapBlock> block = blocks_.block_near(address);
    if (!block || address > block->range.end) return std::nullopt;

    auto drawn = std::ranges::find_if(picture_.blocks,
                                      [&](const DrawnBlock& one) { return one.block.is(*block); });
    if (drawn == picture_.blocks.end()) {
      picture_.is_cut |= picture_.blocks.size() == limits_.blocks;
      if (picture_.blocks.size() == limits_.blocks) return std::nullopt;
      drawn = picture_.blocks.insert(drawn, {*block});
    }
    const Arrow arrow{static_cast<size_t>(drawn - picture_.blocks.begin()),
                      address - block->range.start};
    if (const Type* type = process_.types->pointee_of(*leaf.type); type && drawn->cells.empty())
      offer_type(*drawn, *type, arrow.offset);
    return arrow;
  }

  static void offer_type(DrawnBlock& drawn, const Type& type, uint64_t offset) {
    const uint64_t count = count_in(drawn.block, type);
    const bool fits = offset == 0 ? count > 0 : count > 1 && offset % type.size == 0;
    // A structure says more than a pointer to its first member or its base class does.
    if (fits && (!drawn.type || (offset == 0 && type.size > drawn.type->size))) {
      drawn.type = &type;
      drawn.count = count;
    }
  }

  const Type& array_of(const Type& element, uint64_t count) {
    return picture_.made_types.emplace_back(Type{element.name + '[' + std::to_string(count) + ']',
                                                 TypeKind::array,
                                                 count * element.size,
                                                 {{.type = element}}});
  }

  // What no type covers is shown word by word, since any may be a pointer.
  void add_words(AddressRange rest, std::vector<Value>& cells) {
    const uint64_t word = word_size(process_.architecture);
    for (Address at = rest.start; at < rest.end && cells.size() < limits_.cells; at = at + word) {
      const Type& type = picture_.made_types.emplace_back(
          Type{.kind = rest.end - at >= word ? TypeKind::pointer : TypeKind::unknown,
               .size = std::min(word, rest.end - at)});
      cells.push_back(Value::in_memory("", type, at));
    }
  }

  std::vector<Value> cells_of(const DrawnBlock& drawn) {
    const AddressRange range = drawn.block.range;
    std::vector<Value> cells;
    Address end = range.start;
    if (drawn.type) {
      const Type& whole = drawn.count > 1 ? array_of(*drawn.type, drawn.count) : *drawn.type;
      cells = leaves_of(Value::in_memory("", whole, range.start), limits_.cells);
      end = end + whole.size;
      if (ends_in_open_array(whole) && cells.size() < limits_.cells) {
        const Field& tail = whole.fields.back();
        const Type& element = tail.type.fields.empty() ? whole : tail.type.fields[0].type;
        const Address start = range.start + std::min(tail.offset, range.size());
        const Type& rest =
            array_of(element, (range.end - start) / std::max<uint64_t>(element.size, 1));
        for (Value& cell :
             leaves_of(Value::in_memory(tail.name, rest, start), limits_.cells - cells.size()))
          cells.push_back(std::move(cell));
        end = start + rest.size;
      }
    }
    add_words({end, range.end}, cells);
    return cells;
  }

  void fill(size_t index) {
    if (picture_.blocks[index].block.freed) return;
    std::vector<HeapCell> cells;
    for (Value& value : cells_of(picture_.blocks[index])) cells.push_back({std::move(value)});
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

uint64_t count_in(const HeapBlock& block, const Type& type) {
  const uint64_t size = block.range.size();
  if (type.size == 0 || size < type.size) return 0;
  const bool is_one = is_polymorphic(type) || ends_in_open_array(type) ||
                      (type.kind == TypeKind::structure && size % type.size != 0);
  return is_one ? 1 : size / type.size;
}

HeapPicture paint_heap(std::span<const Value> variables, const ProcessState& process,
                       const MemoryReader& memory, const Blocks& blocks, HeapLimits limits) {
  return Painting(process, memory, blocks, std::move(limits)).paint(variables);
}

}  // namespace ripwalk::analysis
