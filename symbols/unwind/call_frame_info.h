// Call frame information, from .eh_frame or .debug_frame, as libdw reads it.
#pragma once

#include <elfutils/libdw.h>

#include <functional>

#include "symbols/elf/elf_file.h"
#include "symbols/unwind/frame_rule.h"

namespace ripwalk::symbols {

class CallFrameInfo {
 public:
  struct Row {
    ElfAddress end;                 // it holds up to here
    std::optional<FrameRule> rule;  // absent if it takes more than formulas
    bool is_signal_frame = false;
  };
  // An entry (FDE) of .eh_frame, which covers one function or a piece of one.
  struct Entry {
    ElfRange code;
    uint64_t offset = 0;  // in the section
  };

  // `debug_frame` is called only for code that .eh_frame lacks, and may give null.
  CallFrameInfo(const ElfFile& file, std::function<Dwarf_CFI*()> debug_frame);

  Architecture architecture() const { return architecture_; }
  std::optional<Row> row_at(ElfAddress address) const;
  const Section* eh_frame() const { return section_; }
  const RangeIndex<Entry>& entries() const;

 private:
  const ElfFile& file_;
  Architecture architecture_;
  const Section* section_;
  std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> eh_frame_;
  std::function<Dwarf_CFI*()> debug_frame_;
  mutable std::optional<RangeIndex<Entry>> entries_;
};

}  // namespace ripwalk::symbols
