// Tells programs and dynamic loaders from libraries, for a program that is started as `ld.so prog`.
#pragma once

#include "symbols/loaded_file.h"

namespace ripwalk::symbols {

bool is_dynamic_loader(const LoadedFile& file);
// False for a library, even one that can be run, such as libc.so.6.
bool is_program(const LoadedFile& file);
Address entry_point(const LoadedFile& file);

}  // namespace ripwalk::symbols
