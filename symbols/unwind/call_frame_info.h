// Call frame information, from .eh_frame or .debug_frame, as libdw reads it.
#pragma once

#include <elfutils/libdw.h>

#include <functional>

#include "symbols/unwind/frame_entries.h"
#include "symbols/unwind/frame_rule.h"

namespace ripwalk::symbols {

class CallFrameInfo {
 public:
  struct Row {
    ElfAddress end;                 // it holds up to here
    std::optional<FrameRule> rule;  // absent if it takes more than formulas
    bool is_signal_frame = false;
  };
  using Entry = FrameEntries::Entry;
  // Both are null if there is none.
  struct DebugFrame {
    const Section* section = nullptr;
    Dwarf_CFI* rules = nullptr;
  };

  // `open_debug_frame` is called only for code that .eh_frame lacks.
  CallFrameInfo(const ElfFile& file, std::function<DebugFrame()> open_debug_frame);

  Architecture architecture() const { return architecture_; }
  std::optional<Row> row_at(ElfAddress address) const;
  const Section* eh_frame() const { return section_; }
  const RangeIndex<Entry>& entries() const;  // of .eh_frame

 private:
  std::optional<Row> read_row(Dwarf_CFI* rules, ElfAddress address) const;

  const ElfFile& file_;
  Architecture architecture_;
  const Section* section_;
  std::unique_ptr<ElfFile> copy_;
  std::unique_ptr<Dwarf_CFI, int (*)(Dwarf_CFI*)> eh_frame_;
  mutable std::optional<FrameEntries> entries_;
  std::function<DebugFrame()> open_debug_frame_;
  mutable Dwarf_CFI* debug_frame_ = nullptr;
  mutable std::optional<FrameEntries> debug_entries_;
};

}  // namespace ripwalk::symbols
