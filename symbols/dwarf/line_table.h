// A unit's line table (DWARF 5, "Line Number Information"). libdw's won't do: it sorts the rows of
// functions that the linker discarded, which count up from address 0, in among those of real code.
#pragma once

#include "symbols/range_index.h"

namespace ripwalk::symbols {

struct LineRow {
  ElfRange code;      // empty if another row has the same address
  uint32_t file = 1;  // an index for dwarf_filesrc
  uint32_t line = 1;
  bool is_statement = false;
};

// Runs the program at `offset` in .debug_line, as far as it is sound.
std::vector<LineRow> read_line_table(std::span<const uint8_t> section, uint64_t offset);

}  // namespace ripwalk::symbols
