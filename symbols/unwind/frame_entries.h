// The entries (FDEs) of .eh_frame or .debug_frame: which code each covers, and whether it is sound.
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf/elf_file.h"

namespace ripwalk::symbols {

class FrameEntries {
 public:
  // It covers one function or a piece of one.
  struct Entry {
    ElfRange code;
    uint64_t offset = 0;  // in the section
  };

  // `program` has the code; `section` may be in its debug file, or null.
  FrameEntries(const ElfFile& program, const Section* section);

  const RangeIndex<Entry>& index() const { return index_; }
  bool is_sound(const Entry& entry) const;

 private:
  // Moves `offset` on to the next one.
  std::optional<Dwarf_CFI_Entry> take_entry(Dwarf_Off& offset) const;

  const ElfFile& program_;
  const Section* section_;
  RangeIndex<Entry> index_;
};

}  // namespace ripwalk::symbols
