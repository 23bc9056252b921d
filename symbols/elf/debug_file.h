// Finds the separate debug file of a stripped one, in the places where gdb looks on the disk.
#pragma once

#include <elfutils/libdw.h>

#include "symbols/elf/elf_file.h"

namespace ripwalk::symbols {

// By build id, then by .gnu_debuglink; under `root` first. Null if none belongs to this build.
std::unique_ptr<ElfFile> find_debug_file(const ElfFile& file, const std::string& path,
                                         const std::string& root);

// The file to which `dwz -m` has moved what `dwarf`, that of `file`, has in common with others. By
// build id, then by .gnu_debugaltlink; under `root` first. Null if none has that build id.
std::unique_ptr<ElfFile> find_shared_debug_file(const ElfFile& file, Dwarf* dwarf,
                                                const std::string& root);

}  // namespace ripwalk::symbols
