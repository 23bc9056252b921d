#include "symbols/dwarf/die.h"

namespace ripwalk::symbols {

bool Die::is_aggregate() const {
  const int kind = tag();
  return kind == DW_TAG_structure_type || kind == DW_TAG_class_type || kind == DW_TAG_union_type;
}

std::vector<Die> Die::children() const {
  std::vector<Die> found;
  Dwarf_Die child;
  if (!*this || dwarf_child(&die_, &child) != 0) return found;
  do {
    found.emplace_back(child);
  } while (dwarf_siblingof(&child, &child) == 0 && child.addr > found.back().identity());
  return found;
}

std::vector<ElfRange> Die::ranges() const {
  std::vector<ElfRange> found;
  if (!*this) return found;
  Dwarf_Addr base = 0, start = 0, end = 0;
  for (ptrdiff_t next = 0; (next = dwarf_ranges(&die_, next, &base, &start, &end)) > 0;) {
    if (is_discarded({{start}, {end}})) continue;
    if (!found.empty() && found.back().end.value == start)
      found.back().end = {end};
    else
      found.push_back({{start}, {end}});
  }
  return found;
}

std::optional<Dwarf_Attribute> Die::attribute(unsigned name) const {
  Dwarf_Attribute found;
  if (!*this || !dwarf_attr_integrate(&die_, name, &found)) return std::nullopt;
  return found;
}

std::optional<uint64_t> Die::number(unsigned name) const {
  auto found = attribute(name);
  Dwarf_Word value = 0;
  if (!found || dwarf_formudata(&*found, &value) != 0) return std::nullopt;
  return value;
}

bool Die::flag(unsigned name) const {
  auto found = attribute(name);
  bool value = false;
  return found && dwarf_formflag(&*found, &value) == 0 && value;
}

std::string_view Die::text(unsigned name) const {
  auto found = attribute(name);
  const char* const value = found ? dwarf_formstring(&*found) : nullptr;
  return value ? value : "";
}

Die Die::reference(unsigned name) const {
  auto found = attribute(name);
  Dwarf_Die target;
  return found && dwarf_formref_die(&*found, &target) ? Die(target) : Die();
}

std::string_view Die::symbol() const {
  for (const unsigned each : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name})
    if (const std::string_view found = text(each); !found.empty()) return found;
  return name();
}

Die Die::type() const {
  const Die found = reference(DW_AT_type);
  return found.has_own(DW_AT_signature) ? found.reference(DW_AT_signature) : found;
}

int Die::language() const {
  Dwarf_Die unit;
  return *this && dwarf_diecu(&die_, &unit, nullptr, nullptr) ? dwarf_srclang(&unit) : 0;
}

std::vector<LocationEntry> locations(const Die& die, unsigned attribute) {
  std::vector<LocationEntry> found;
  auto list = die.attribute(attribute);
  if (!list) return found;
  Dwarf_Addr base = 0, start = 0, end = 0;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  for (ptrdiff_t next = 0;;) {
    next = dwarf_getlocations(&*list, next, &base, &start, &end, &operations, &count);
    // libdw can't go on past an entry that it can't parse, so the rest is unknown, not absent.
    static constexpr Dwarf_Op unreadable{.atom = DW_OP_nop};
    if (next < 0 && !found.empty()) found.push_back({std::nullopt, {&unreadable, 1}, *list});
    if (next <= 0) return found;
    const bool everywhere = start == 0 && end == ~Dwarf_Addr{0};
    found.push_back({everywhere ? std::nullopt : std::optional(ElfRange{{start}, {end}}),
                     {operations, count},
                     *list});
  }
}

std::optional<Register> dwarf_register(uint64_t number, Architecture architecture) {
  if (architecture == Architecture::x86_32) {
    constexpr uint64_t first_x87 = 11;
    constexpr uint64_t xmm0 = 21;
    if (number - first_x87 < 8) return Register::st0 + (number - first_x87);
    if (number - xmm0 < 8) return Register::vector0 + (number - xmm0);
    return number < 8 ? std::optional(Register::rax + number) : std::nullopt;
  }
  using enum Register;
  constexpr Register first_eight[] = {rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp};
  constexpr uint64_t xmm0 = 17;
  constexpr uint64_t first_x87 = 33;
  constexpr uint64_t xmm16 = 67;
  if (number < 8) return first_eight[number];
  if (number < 16) return rax + number;
  if (number - xmm0 < 16) return vector0 + (number - xmm0);
  if (number - first_x87 < 8) return st0 + (number - first_x87);
  if (number - xmm16 < 16) return vector0 + (16 + number - xmm16);
  return std::nullopt;
}

}  // namespace ripwalk::symbols
