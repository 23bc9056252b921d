// Backtraces: the saved-rbp chain where a function keeps it, call frame information elsewhere.
#pragma once

#include <memory>

#include "model/frame.h"
#include "model/memory_reader.h"
#include "symbols/address_space.h"

namespace ripwalk::symbols {

constexpr size_t max_frames = 1024;

// Remembers what it learns about each code address, so one serves all processes of a BinaryCache.
class Unwinder {
 public:
  Unwinder();
  ~Unwinder();

  // Of a thread that is about to run registers.rip. Uses the general registers only. It has at
  // least one frame, and ends where the stack stops making sense.
  Backtrace backtrace(const AddressSpace& space, const Registers& registers,
                      const MemoryReader& memory, Architecture architecture);

 private:
  struct Cache;
  std::unique_ptr<Cache> cache_;
};

}  // namespace ripwalk::symbols
