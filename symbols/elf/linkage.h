// PLT stubs and GOT slots. They have no symbols, and are named after their relocations.
#pragma once

#include <array>
#include <map>

#include "symbols/elf/symbol_table.h"

namespace ripwalk::symbols {

inline bool is_plt(const Section& section) {
  return section.name.starts_with(".plt") || section.name == ".iplt";
}
inline bool is_got(const Section& section) { return section.name.starts_with(".got"); }

// What ebx points to in position-independent 32-bit code.
ElfAddress got_base(const ElfFile& file);
// The address in this file that a slot holds once it is relocated.
std::optional<ElfAddress> relocated_pointer(const ElfFile& file, ElfAddress slot);

class Linkage {
 public:
  Linkage(const ElfFile& file, const SymbolTable& symbols);

  // The symbol of each; empty for the code that all lazy stubs share.
  const RangeIndex<std::string_view>& stubs() const { return stubs_; }
  std::string_view slot_symbol(ElfAddress slot) const;
  std::optional<ElfAddress> slot_of(std::string_view symbol) const;
  std::vector<ElfAddress> slots_resolved_by(ElfAddress resolver) const;

  // Where the GOT and the PLT are, for a file whose section headers don't tell.
  std::array<ElfRange, 2> find_got(const ElfFile& file) const;
  ElfRange find_plt(const ElfFile& file) const;

 private:
  struct Slot {
    std::string_view symbol;
    std::optional<ElfAddress> resolver;
  };

  std::string_view symbol_of_stub(const ElfFile& file, ElfAddress start,
                                  std::span<const uint8_t> code) const;

  std::map<ElfAddress, Slot> slots_;
  std::vector<ElfAddress> lazy_slots_;  // in the order of the PLT's relocations
  RangeIndex<std::string_view> stubs_;
};

}  // namespace ripwalk::symbols
