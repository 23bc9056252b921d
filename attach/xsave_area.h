// The standard-form XSAVE image in which ptrace hands over the x87, vector and mask registers.
#pragma once

#include <array>
#include <cstdint>

#include "model/registers.h"

namespace ripwalk::attach {

struct XsaveArea {
  // Up to the end of the last component that a trace follows.
  static size_t needed_size();
  static size_t tile_config_offset();
  void copy_registers(Registers& into) const;
  // Clears the header's bit for each vector or mask component that holds only zeros.
  void mark_zeros_unused();

  // The kernel takes back only a whole area, which has 11,008 bytes with AMX.
  alignas(64) std::array<uint8_t, 16384> bytes;
};

}  // namespace ripwalk::attach
