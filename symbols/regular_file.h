// Opens paths that a traced program's files name, which could be anything.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "model/descriptor.h"

namespace ripwalk::symbols {

// Empty unless it is a readable regular file: a FIFO would block, and a device may act on an open.
Descriptor open_regular_file(const std::string& path);

uint64_t file_size(const Descriptor& file);
// Returns how many bytes there were.
size_t read_at(const Descriptor& file, uint64_t offset, std::span<uint8_t> into);

}  // namespace ripwalk::symbols
