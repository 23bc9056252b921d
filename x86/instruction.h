// A decoded instruction and its effects: the one description that both engines work from.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "model/registers.h"
#include "model/site.h"

namespace ripwalk::x86 {

// Which bytes of a memory operand are touched.
enum class Extent : uint8_t {
  plain,     // exactly `size` bytes at effective_address()
  computed,  // it takes locate(): masks, gathers, xlat, bit offsets, enter, xsave
};

// An explicit or implicit operand that really is accessed. Its address comes from the registers
// as they are before the instruction: a push is [rsp-8], and rip is part of the displacement.
struct MemoryOperand {
  std::optional<Register> base;
  std::optional<Register> index;
  std::optional<Register> segment_base;  // fs_base or gs_base
  uint8_t scale = 1;
  Extent extent = Extent::plain;
  bool read = false;
  bool written = false;
  bool implicit_stack = false;  // the slot of a push, pop, call, ret or leave
  uint32_t size = 0;            // of one iteration, under `rep`
  uint64_t displacement = 0;
  uint64_t address_mask = ~uint64_t{0};  // for 32-bit and 16-bit addressing
};

// Instructions that need care from whoever single-steps or copies them.
enum class Quirk : uint8_t {
  none,
  rep,     // a string instruction with a repeat prefix
  gather,  // or scatter: a page fault can stop it halfway
  push_flags,
  pop_flags,   // popf, iret
  breakpoint,  // int3, int 3, int1
  load_ss,     // holds off the single-step trap
  emulated,    // smsw, sgdt, sidt, sldt, str: the kernel emulates them under UMIP
  cpuid,
  timestamp,    // rdtsc, rdtscp
  cpu_number,   // rdpid, lsl
  random,       // rdrand, rdseed
  transaction,  // xbegin
};

struct Instruction {
  Address rip;
  InstructionBytes bytes;
  Architecture architecture = Architecture::x86_64;
  Flow flow = Flow::next;
  Quirk quirk = Quirk::none;
  std::string_view mnemonic;      // as objdump spells it in Intel syntax, without prefixes
  std::optional<Address> target;  // of a direct branch or call, or of a rip-relative operand
  std::vector<Register> written;  // in the order of the enum; never rip
  std::vector<MemoryOperand> memory;
  uint32_t undefined_flags = 0;

  Address next_rip() const { return rip + bytes.size; }
};

// Nothing if the bytes are no instruction, or too few.
std::optional<Instruction> decode(std::span<const uint8_t> bytes, Address rip,
                                  Architecture architecture);

}  // namespace ripwalk::x86
