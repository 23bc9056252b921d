// Finds main without symbols: the C library's start-up code passes it to __libc_start_main.
#pragma once

#include "symbols/elf/elf_file.h"

namespace ripwalk::symbols {

std::optional<ElfAddress> main_from_start_up_code(const ElfFile& file);

}  // namespace ripwalk::symbols
