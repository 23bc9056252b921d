// Checks call frame information before libdw runs it, since libdw makes room for the highest
// register that it names, up to 2 GiB.
#pragma once

#include <elfutils/libdw.h>

#include <span>

namespace ripwalk::symbols {

// Whether the instructions of a CIE or FDE are well formed and name only registers that exist.
bool is_sound_cfi(std::span<const uint8_t> instructions);

// The instructions in what follows an FDE's address range.
std::span<const uint8_t> after_augmentation(std::span<const uint8_t> rest, const Dwarf_CIE& cie);

}  // namespace ripwalk::symbols
