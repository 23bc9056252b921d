// Which memory an AMX load or store touches. That depends on the thread's tile configuration.
#pragma once

#include <array>
#include <cstdint>

#include "x86/locate.h"

namespace ripwalk::x86 {

constexpr uint32_t max_tile_row_size = 64;

// As ldtilecfg takes it and xsave stores it.
using TileConfig = std::array<uint8_t, 64>;

// For Quirk::tile. Replaces `into` by one range for each row that the instruction has yet to move.
void locate_tile(const Instruction& instruction, const Registers& before, const TileConfig& config,
                 Footprint& into);

// After it has stopped halfway: takes the rows that it still hasn't moved out of that footprint.
void drop_unmoved_rows(const Instruction& instruction, const TileConfig& after, Footprint& from);

}  // namespace ripwalk::x86
