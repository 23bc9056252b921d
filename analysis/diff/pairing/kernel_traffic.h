// A summary, of bounded size, of the system calls in a folded stretch. Which calls a library makes
// varies between equal runs, as with locks and pipes; the bytes that it reads and writes don't.
#pragma once

#include <string>
#include <vector>

#include "analysis/diff/noise_sources.h"

namespace ripwalk::analysis::diff {

// Bytes that passed, however they were split among calls.
struct ByteStream {
  uint64_t size = 0;
  uint64_t hash = 0;
  std::string start;
  std::vector<AddressRange> buffers;  // the first few

  void add(const std::vector<MemoryBlock>& blocks);
  void add(std::span<const uint8_t> bytes);
  bool operator==(const ByteStream& other) const {
    return size == other.size && hash == other.hash;
  }
};

struct KernelTraffic {
  ByteStream input;
  ByteStream output;
  ByteStream noisy_input;
  Noise noise = Noise::leftover;  // of `noisy_input`
  std::vector<Mark> marks;        // the first few

  // `source` is the noise that the call gives, if any.
  void add(const Syscall& syscall, std::optional<Noise> source, Architecture architecture);
};

}  // namespace ripwalk::analysis::diff
