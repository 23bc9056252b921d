// A debugging information entry, as a value. Whatever is missing or damaged reads as absent.
#pragma once

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/registers.h"
#include "symbols/range_index.h"

namespace ripwalk::symbols {

// Bounds every recursion over entries, since damaged ones can refer to themselves.
constexpr int max_die_depth = 64;

// Linkers move the code that they discard to address 0 or 1, or to -1, where it wraps around.
inline bool is_discarded(ElfRange code) { return code.start.value <= 1 || code.empty(); }

class Die {
 public:
  Die() = default;
  explicit Die(const Dwarf_Die& die) : die_(die) {}

  explicit operator bool() const { return die_.addr != nullptr; }
  const void* identity() const { return die_.addr; }
  Dwarf_Die* raw() const { return &die_; }
  int tag() const { return *this ? dwarf_tag(&die_) : 0; }
  bool is_aggregate() const;  // a struct, class or union
  std::vector<Die> children() const;
  std::vector<ElfRange> ranges() const;

  // These also look in the declaration or abstract instance that this entry completes.
  std::optional<Dwarf_Attribute> attribute(unsigned name) const;
  std::optional<uint64_t> number(unsigned name) const;
  bool flag(unsigned name) const;
  std::string_view text(unsigned name) const;
  Die reference(unsigned name) const;
  std::string_view name() const { return text(DW_AT_name); }
  std::string_view symbol() const;  // the linkage name, else the name
  Die type() const;
  int language() const;  // of its unit: a DW_LANG_ value

  bool has_own(unsigned name) const { return *this && dwarf_hasattr(&die_, name); }

 private:
  mutable Dwarf_Die die_{};  // libdw caches the abbreviation in it
};

// An entry of a location list. A plain location is one entry without a range.
struct LocationEntry {
  std::optional<ElfRange> range;
  std::span<const Dwarf_Op> expression;
  mutable Dwarf_Attribute attribute;  // libdw needs it to find what an operation refers to
};
std::vector<LocationEntry> locations(const Die& die, unsigned attribute);

// By the psABI's DWARF numbers; only general, x87 and vector registers.
std::optional<Register> dwarf_register(uint64_t number, Architecture architecture);

}  // namespace ripwalk::symbols
