#include "analysis/machine/variable_part.h"

#include <algorithm>
#include <cctype>

namespace ripwalk::analysis {
namespace {

bool holds(uint64_t whole_size, uint64_t offset, uint64_t size) {
  return offset < whole_size && size <= whole_size - offset;
}

bool has_member(std::string_view line, std::string_view name) {
  for (size_t at = 0; (at = line.find(name, at + 1)) != std::string_view::npos;) {
    const char next = at + name.size() < line.size() ? line[at + name.size()] : ' ';
    if ((line[at - 1] == '.' || line[at - 1] == '>') && !std::isalnum(static_cast<uint8_t>(next)) &&
        next != '_')
      return true;
  }
  return false;
}

// Moves `part` and `offset` one level inwards, if some field or element holds the bytes.
bool descend(VariablePart& part, uint64_t& offset, uint64_t size, const Site* user) {
  const std::vector<Field>& fields = part.type->fields;
  if (part.type->kind == TypeKind::array) {
    const Type& element = fields.front().type;
    if (element.size == 0 || !holds(element.size, offset % element.size, size)) return false;
    part.name = subscripted(std::move(part.name), *part.type, offset / element.size);
    part.type = &element;
    offset %= element.size;
    return true;
  }
  const auto holds_bytes = [&](const Field& candidate) {
    return holds(candidate.type.size, offset - candidate.offset, size);
  };
  auto field = std::ranges::find_if(fields, holds_bytes);
  if (user && user->source && fields.end() - field > 1 && field[1].offset == field->offset)
    if (const auto named = std::find_if(field, fields.end(),
                                        [&](const Field& one) {
                                          return holds_bytes(one) &&
                                                 has_member(user->source->text, one.name);
                                        });
        named != fields.end())
      field = named;
  if (field == fields.end()) return false;
  if (!field->name.empty()) part.name.append(".").append(field->name);
  part.type = &field->type;
  offset -= field->offset;
  return true;
}

struct Whole {
  const std::string* name = nullptr;
  const Type* type = nullptr;
  Address start;
};

Whole local_at(Address address, const ThreadState& thread, const Site& site) {
  const PlacedVariable local = thread.calls.variable_at(address, site, thread.registers.values);
  return local ? Whole{&local.variable->name, &local.variable->type, local.range.start} : Whole{};
}

Whole global_at(Address address, const ThreadState& thread) {
  const Global* const global = thread.process->global_at(address);
  return global ? Whole{&global->name, &global->type, global->address} : Whole{};
}

}  // namespace

// Fortran's last subscript is known first, so those before it are ":" meanwhile.
std::string subscripted(std::string name, const Type& array, uint64_t position) {
  const std::string index = std::to_string(static_cast<int64_t>(array.first_index + position));
  if (!array.is_column_major) {
    name.append("[").append(index).append("]");
  } else if (const size_t open = name.rfind(":,"); open != std::string::npos) {
    name.replace(open, 1, index);
  } else {
    name += '(';
    for (const Type* inner = &array.fields[0].type;
         inner->is_column_major && !inner->fields.empty(); inner = &inner->fields[0].type)
      name += ":,";
    name.append(index).append(")");
  }
  return name;
}

VariablePart part_of(std::string name, const Type& type, uint64_t offset, uint64_t size,
                     const Site* user) {
  VariablePart part{std::move(name), &type};
  while (!part.type->fields.empty() && (size != 0 || offset != 0) &&
         descend(part, offset, size, user)) {
  }
  // Several elements at once, as a vector instruction takes them.
  if (part.type->kind == TypeKind::array && !part.type->fields.empty()) {
    const Type& element = part.type->fields.front().type;
    if (element.size != 0 && offset % element.size == 0) part.element = &element;
  }
  if (offset != 0 && part.element)
    part.name.append("[").append(std::to_string(offset / part.element->size)).append("..]");
  else if (offset != 0)
    part.name += '+' + std::to_string(offset);
  if (offset != 0 || (size != 0 && size != part.type->size)) part.type = nullptr;
  return part;
}

VariablePart variable_at(Address address, uint64_t size, const ThreadState& thread,
                         const Site* site) {
  Whole whole = site ? local_at(address, thread, *site) : Whole{};
  if (!whole.name) whole = global_at(address, thread);
  return whole.name ? part_of(*whole.name, *whole.type, address - whole.start, size)
                    : VariablePart{};
}

VariablePart variable_of(const Access& access, const ThreadState& before, const Site& site) {
  if (!access.var) return {};
  const Whole whole =
      access.on_stack ? local_at(access.address, before, site) : global_at(access.address, before);
  if (!whole.name || *whole.name != access.var->text) return {access.var->text};
  return part_of(*whole.name, *whole.type, access.address - whole.start, access.size, &site);
}

}  // namespace ripwalk::analysis
