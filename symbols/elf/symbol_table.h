// The symbols of a file, and which of them names each address.
#pragma once

#include "symbols/elf/elf_file.h"

namespace ripwalk::symbols {

struct Symbol {
  std::string_view name;  // mangled, without its version
  ElfRange range;         // with no size of its own, up to the end of its section
  bool has_size = false;
  bool is_code = false;
  bool is_label = false;  // may name data, though it has no size
  bool is_ifunc = false;
  bool is_local = false;
  bool is_weak = false;
  bool is_outdated = false;  // not the default version of its name
};

// Adds those of the file's SHT_SYMTAB or SHT_DYNSYM that have an address.
void read_symbols(const ElfFile& file, uint32_t table_type, std::vector<Symbol>& into);

class SymbolTable {
 public:
  explicit SymbolTable(std::vector<Symbol> symbols);
  SymbolTable(const SymbolTable&) = delete;

  std::span<const Symbol> all() const { return symbols_; }
  // The aliases of an address, the best-known name first.
  std::span<const Symbol> starting_at(ElfAddress address) const;
  // A symbol without a size, as assemblers leave it, reaches to the next symbol.
  const RangeIndex<const Symbol*>& code() const { return code_; }
  const RangeIndex<const Symbol*>& data() const { return data_; }

 private:
  std::vector<Symbol> symbols_;
  RangeIndex<const Symbol*> code_;
  RangeIndex<const Symbol*> data_;
};

}  // namespace ripwalk::symbols
