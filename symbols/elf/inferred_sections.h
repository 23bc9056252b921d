// A program needs no section headers to run, and sstrip removes them. Its segments still tell where
// the sections are that the loader and the unwinder use.
#pragma once

#include "symbols/elf/elf_file.h"

namespace ripwalk::symbols {

// Adds one section for each segment, and then the dynamic symbols and relocations, the GOT, the PLT
// and .eh_frame, which lie inside those.
void infer_sections(ElfFile& file);

}  // namespace ripwalk::symbols
