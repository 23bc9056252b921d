// The symbol table that Fedora and others leave in a stripped file: an ELF file of its own,
// compressed with xz, in .gnu_debugdata (gdb's manual, "MiniDebugInfo").
#pragma once

#include "symbols/elf/elf_file.h"

namespace ripwalk::symbols {

// Null if there is none, if it is damaged, or if it takes more than 256 MiB to unpack.
std::unique_ptr<ElfFile> open_mini_debug_info(const ElfFile& file);

}  // namespace ripwalk::symbols
