// The locals and parameters that a function keeps in its stack frame.
#pragma once

#include <optional>

#include "model/program.h"
#include "symbols/dwarf/die.h"
#include "symbols/dwarf/types.h"
#include "symbols/unwind/call_frame_info.h"

namespace ripwalk::symbols {

struct FrameSlot {
  FrameBase base = FrameBase::cfa;
  int64_t offset = 0;

  friend auto operator<=>(const FrameSlot&, const FrameSlot&) = default;
};

struct FrameLayout {
  std::vector<Variable> variables;  // those of inlined functions too
  std::optional<FrameSlot> base;    // what DW_OP_fbreg counts from
};

// `code` is the function's symbol, or one of its pieces.
FrameLayout read_frame_layout(const Die& function, ElfRange code, const CallFrameInfo& frames,
                              TypeReader& types);

}  // namespace ripwalk::symbols
