// libunwind, stepping through one file's .eh_frame over registers and memory that we supply.
#pragma once

#include "symbols/loaded_file.h"
#include "symbols/unwind/frame_rule.h"

struct unw_addr_space;

namespace ripwalk::symbols {

// One for each file at each address, so what libunwind caches never goes stale. 64-bit only.
class RemoteUnwinder {
 public:
  explicit RemoteUnwinder(const LoadedFile& file);

  // `inside` is an address in the frame's current instruction.
  std::optional<FrameRegisters> step(const FrameRegisters& frame, Address inside,
                                     const MemoryReader& memory) const;

 private:
  const LoadedFile& file_;
  std::unique_ptr<unw_addr_space, void (*)(unw_addr_space*)> space_;
};

}  // namespace ripwalk::symbols
