#include "analysis/values/value.h"

#include <algorithm>
#include <bit>

#include "analysis/machine/number_in.h"
#include "analysis/machine/variable_part.h"
#include "analysis/values/containers.h"
#include "x86/bits.h"

namespace ripwalk::analysis {
namespace {

using Kind = Storage::Kind;

Value::Part piece_of(Value::Part part, uint64_t offset, uint64_t size) {
  part.size = size;
  part.address = part.address + offset;
  if (!part.bytes.empty())
    part.bytes = {part.bytes.data() + offset, part.bytes.data() + offset + size};
  if (part.kind == Kind::reg) {
    Place& place = part.sources[0].place;
    place =
        register_place(*place.reg, x86::low_bits(size) << (std::countr_zero(place.mask) + offset));
  }
  return part;
}

void add_leaves(const Value& value, size_t most, Containers containers, std::vector<Value>& into) {
  const Type& type = *value.type;
  const bool is_array = type.kind == TypeKind::array && !type.fields.empty();
  if (type.kind == TypeKind::structure &&
      (containers == Containers::split || !is_container(type))) {
    for (const Field& field : type.fields)
      if (into.size() < most) add_leaves(value.member(field), most, containers, into);
  } else if (is_array && type.fields[0].type.kind != TypeKind::character) {
    const Type& element = type.fields[0].type;
    // Elements without members add nothing, so they are bounded too.
    const uint64_t count =
        std::min<uint64_t>(type.size / std::max<uint64_t>(element.size, 1), most);
    for (uint64_t i = 0; i < count && into.size() < most; ++i)
      add_leaves(value.slice(subscripted(value.name, type, i), element, i * element.size), most,
                 containers, into);
  } else if (type.size > 0) {
    into.push_back(value);
  }
}

}  // namespace

Value Value::in_memory(std::string name, const Type& type, Address address) {
  return {std::move(name), &type, {{Kind::memory, type.size, address}}};
}

Value Value::slice(std::string part_name, const Type& part_type, uint64_t offset) const {
  // An array of no stated length goes on past its end.
  if (const std::optional<Address> start = address())
    return in_memory(std::move(part_name), part_type, *start + offset);

  Value result{std::move(part_name), &part_type};
  for (uint64_t left = part_type.size; const Part& part : parts) {
    const uint64_t skipped = std::min(offset, part.size);
    const uint64_t taken = std::min(left, part.size - skipped);
    if (taken > 0) result.parts.push_back(piece_of(part, skipped, taken));
    offset -= skipped;
    left -= taken;
  }
  return result;
}

Value Value::member(const Field& field) const {
  return slice(name.empty() ? field.name : name + '.' + field.name, field.type, field.offset);
}

std::optional<Address> Value::address() const {
  const bool is_whole = parts.size() == 1 && parts[0].size >= type->size;
  return is_whole && parts[0].kind == Kind::memory ? std::optional(parts[0].address) : std::nullopt;
}

bool Value::is_optimised_out() const {
  return std::ranges::count(parts, Kind::optimised_out, &Part::kind) == std::ssize(parts);
}

std::vector<uint8_t> Value::read(const MemoryReader& memory, uint64_t most) const {
  std::vector<uint8_t> bytes;
  most = std::min(most, type->size);
  for (const Part& part : parts) {
    const size_t start = bytes.size();
    const uint64_t wanted = std::min(part.size, most - start);
    if (part.kind == Kind::memory) {
      bytes.resize(start + wanted);
      bytes.resize(start + memory.read(part.address, std::span(bytes).subspan(start)));
    } else if (!part.bytes.empty()) {
      bytes.insert(bytes.end(), part.bytes.data(), part.bytes.data() + wanted);
    }
    if (bytes.size() < start + part.size) break;
  }
  return bytes;
}

std::optional<uint64_t> Value::number(const MemoryReader& memory) const {
  if (type->size == 0 || type->size > 8) return std::nullopt;
  const std::vector<uint8_t> bytes = read(memory);
  return bytes.size() == type->size ? std::optional(number_in(bytes)) : std::nullopt;
}

std::vector<Source> Value::sources() const {
  std::vector<Source> all;
  for (const Part& part : parts) {
    if (part.kind == Kind::memory)
      all.push_back({{.memory = range_at(part.address, std::max<uint64_t>(part.size, 1))}});
    all.insert(all.end(), part.sources.begin(), part.sources.end());
  }
  return all;
}

std::vector<Value> leaves_of(const Value& value, size_t most, Containers containers) {
  std::vector<Value> leaves;
  add_leaves(value, most, containers, leaves);
  return leaves;
}

}  // namespace ripwalk::analysis
