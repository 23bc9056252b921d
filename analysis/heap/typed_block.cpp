#include "analysis/heap/typed_block.h"

#include <algorithm>

namespace ripwalk::analysis {
namespace {

bool is_polymorphic(const Type& type) {
  return !type.fields.empty() && type.fields[0].name.starts_with("_vptr");
}

bool ends_in_open_array(const Type& type) {
  return type.kind == TypeKind::structure && !type.fields.empty() &&
         type.fields.back().type.kind == TypeKind::array && type.fields.back().type.size == 0;
}

Type array_of(const Type& element, uint64_t count) {
  return {element.name + '[' + std::to_string(count) + ']',
          TypeKind::array,
          count * element.size,
          {{.type = element}}};
}

}  // namespace

std::optional<HeapBlock> block_pointed_to(Address address, const ProcessState& process,
                                          const Blocks& blocks) {
  if (!process.may_be_heap(address)) return std::nullopt;
  const std::optional<HeapBlock> block = blocks.block_near(address);
  return block && address <= block->range.end ? block : std::nullopt;
}

uint64_t count_in(const HeapBlock& block, const Type& type) {
  const uint64_t size = block.range.size();
  if (type.size == 0 || size < type.size) return 0;
  const bool is_one = is_polymorphic(type) || ends_in_open_array(type) ||
                      (type.kind == TypeKind::structure && size % type.size != 0);
  return is_one ? 1 : size / type.size;
}

bool is_better_type(const HeapBlock& block, const Type* known, const Type* offered,
                    uint64_t offset) {
  if (!offered) return false;
  const uint64_t count = count_in(block, *offered);
  const bool fits = offset == 0 ? count > 0 : count > 1 && offset % offered->size == 0;
  // A structure says more than a pointer to its first member or its base class does.
  return fits && (!known || (offset == 0 && offered->size > known->size));
}

std::vector<Value> cells_of(const HeapBlock& block, const Type* type, CellLimits limits,
                            std::deque<Type>& made_types) {
  const AddressRange range = block.range;
  std::vector<Value> cells;
  Address end = range.start;
  const auto add = [&](const std::string& name, const Type& part, Address start) {
    std::ranges::move(leaves_of(Value::in_memory(name, part, start), limits.count - cells.size(),
                                limits.containers),
                      std::back_inserter(cells));
    end = start + part.size;
  };

  const uint64_t count = type ? count_in(block, *type) : 0;
  if (type) add("", count > 1 ? made_types.emplace_back(array_of(*type, count)) : *type, end);
  if (type && ends_in_open_array(*type) && cells.size() < limits.count) {
    const Field& tail = type->fields.back();
    const Type& element = tail.type.fields.empty() ? *type : tail.type.fields[0].type;
    const Address start = range.start + std::min(tail.offset, range.size());
    const uint64_t length = (range.end - start) / std::max<uint64_t>(element.size, 1);
    add(tail.name, made_types.emplace_back(array_of(element, length)), start);
  }
  for (const uint64_t word = word_size(limits.architecture);
       end < range.end && cells.size() < limits.count;) {
    const Type rest{.kind = range.end - end >= word ? TypeKind::pointer : TypeKind::unknown,
                    .size = std::min(word, range.end - end)};
    add("", made_types.emplace_back(rest), end);
  }
  return cells;
}

}  // namespace ripwalk::analysis
