#include "symbols/dwarf/debug_info.h"

#include "symbols/elf/debug_file.h"
#include "symbols/elf/stand_in.h"

namespace ripwalk::symbols {
namespace {

// No index leads from data to its unit. Above this, reading them all isn't worth a type.
constexpr uint64_t max_searched_size = 16 << 20;

}  // namespace

DebugInfo::Handle DebugInfo::open(const ElfFile* file) {
  return {file ? dwarf_begin_elf(file->handle(), DWARF_C_READ, nullptr) : nullptr, dwarf_end};
}

// Unless it is given one, libdw opens whatever the link names: another build's file, or a FIFO.
void DebugInfo::open_shared(const ElfFile& file, const std::string& root) {
  shared_file_ = find_shared_debug_file(file, handle(), root);
  shared_ = open(shared_file_.get());
  if (!shared_) {
    shared_file_ = stand_in_for(shared_file_.get());
    shared_ = open(shared_file_.get());
  }
  dwarf_setalt(handle(), shared_.get());
}

DebugInfo::DebugInfo(const ElfFile& file, const std::string& root) : dwarf_(open(&file)) {
  if (dwarf_) open_shared(file, root);
  const Section* const lines = file.debug_section("line");
  // The units' own ranges are used, since clang writes no .debug_aranges.
  std::vector<RangeIndex<Unit*>::Entry> ranges;
  Dwarf_CU* unit = nullptr;
  uint8_t type = 0;
  Dwarf_Die top;
  while (dwarf_ && dwarf_get_units(handle(), unit, &unit, nullptr, &type, &top, nullptr) == 0) {
    if (type != DW_UT_compile && type != DW_UT_skeleton) continue;
    size_ = dwarf_dieoffset(&top);
    units_.emplace_back(Die(top), lines ? lines->bytes() : std::span<const uint8_t>(),
                        mapped_files_);
    for (const ElfRange range : Die(top).ranges()) ranges.push_back({range, &units_.back()});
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
