#include "symbols/dwarf/debug_info.h"

namespace ripwalk::symbols {
namespace {

// No index leads from data to its unit. Above this, reading them all isn't worth a type.
constexpr uint64_t max_searched_size = 16 << 20;

}  // namespace

DebugInfo::DebugInfo(const ElfFile& file)
    : dwarf_(dwarf_begin_elf(file.handle(), DWARF_C_READ, nullptr), dwarf_end) {
  mapped_files_.detach(dwarf_getalt(handle()));
  const Section* const lines = file.debug_section("line");
  // The units' own ranges are used, since clang writes no .debug_aranges.
  std::vector<RangeIndex<Unit*>::Entry> ranges;
  Dwarf_CU* unit = nullptr;
  uint8_t type = 0;
  Dwarf_Die root;
  while (dwarf_ && dwarf_get_units(handle(), unit, &unit, nullptr, &type, &root, nullptr) == 0) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    size_ = dwarf_dieoffset(&root);
    units_.emplace_back(Die(root), lines ? lines->bytes() : std::span<const uint8_t>(),
                        mapped_files_);
    for (const ElfRange range : Die(root).ranges()) ranges.push_back({range, &units_.back()});
  }
  // Several units may claim an inline function; the linker kept the first one's code.
  std::ranges::reverse(ranges);
  code_ = RangeIndex<Unit*>(ranges);
}

Unit* DebugInfo::unit_at(ElfAddress code) {
  Unit* const* const found = code_.find(code);
  return found ? *found : nullptr;
}

std::optional<Unit::StaticVariable> DebugInfo::find_variable(ElfAddress address,
                                                             std::string_view symbol,
                                                             ElfAddress user) {
  Unit* const nearest = unit_at(user);
  if (const auto found = nearest ? nearest->variable_at(address) : std::nullopt) return found;
  if (size_ <= max_searched_size)
    for (Unit& unit : units_)
      if (const auto found = unit.variable_at(address)) return found;
  const Die declared = nearest ? nearest->declaration(symbol) : Die();
  if (declared.tag() != DW_TAG_variable) return std::nullopt;
  return Unit::StaticVariable{declared};
}

}  // namespace ripwalk::symbols
