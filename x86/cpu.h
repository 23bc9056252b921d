// What this machine's CPU has: its registers and the layout of its xsave area.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "model/registers.h"

namespace ripwalk::x86 {

struct CpuidLeaf {
  uint32_t eax = 0, ebx = 0, ecx = 0, edx = 0;
};

// As the core that runs the caller answers it.
CpuidLeaf cpuid(uint32_t leaf, uint32_t subleaf = 0);

// A part of the state that xsave stores. Its number is its bit in XCR0.
struct StateComponent {
  uint32_t offset = 0;  // in the standard layout, which ptrace uses too
  uint32_t size = 0;
  bool aligned = false;  // to 64 bytes, in the compacted layout
};

struct Cpu {
  std::string model;
  uint32_t vector_size = 16;
  RegisterSet registers;       // those that exist; Instruction::written may name others
  uint64_t enabled_state = 0;  // XCR0, or 0 without xsave
  std::array<StateComponent, 64> components{};  // from 2 on; x87 and SSE have fixed places
};

const Cpu& this_cpu();

// Those of this CPU's registers that code of the architecture can reach.
RegisterSet registers_of(Architecture architecture);

}  // namespace ripwalk::x86
