// Answers cpuid as one chosen core would. The cores of a hybrid CPU differ in their caches, their
// type and more, and which of them runs a thread is chance.
#pragma once

#include <cstdint>
#include <map>

#include "x86/cpu.h"

namespace ripwalk::tracer {

// The lowest-numbered core that ripwalk may move to, even if it was started on others only.
class FirstCore {
 public:
  const x86::CpuidLeaf& cpuid(uint32_t leaf, uint32_t subleaf);

 private:
  std::map<std::pair<uint32_t, uint32_t>, x86::CpuidLeaf> answers_;
};

}  // namespace ripwalk::tracer
