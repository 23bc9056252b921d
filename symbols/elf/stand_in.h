// Takes the place of dwz's shared file where that is missing, or has nothing but strings. libdw
// refuses a file that has no entries, lines or frames.
#pragma once

#include "symbols/elf/elf_file.h"

namespace ripwalk::symbols {

// It has the .debug_str of `shared`, which may be null, and a .debug_line that nothing refers to.
std::unique_ptr<ElfFile> stand_in_for(const ElfFile* shared);

}  // namespace ripwalk::symbols
