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
  computed,  // it takes locate(): masks, gathers, xlat, bit offsets, xsave
};

// How locate() finds the bytes of an Extent::computed operand.
struct Selection {
  enum class Rule : uint8_t {
    all,
    masked,           // the elements whose lane is active
    packed,           // compress and expand: as many elements as there are active lanes
    gathered,         // or scattered: each active lane has its own index
    table_entry,      // xlat: al is the index
    bit_string,       // `selector` holds a signed bit offset
    cache_line,       // clzero
    saved_state,      // xsave, xsaveopt
    compacted_state,  // xsavec
    restored_state,   // xrstor
    tile_rows,        // AMX: it takes locate_tile()
  };

  Rule rule = Rule::all;
  // A mask register has a bit for each lane; a vector or MMX register has each element's sign.
  Register selector = Register::k0;
  Register indices = Register::vector0;
  uint8_t lanes = 0;
  uint8_t element_size = 0;
  uint8_t index_size = 0;
  uint8_t tile = 0;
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
  uint64_t linear_mask = ~uint64_t{0};   // in 32-bit code the sum with a segment base wraps too
  Selection selection;
};

// What a conditional instruction tests. The first sixteen are in encoding order.
// clang-format off
enum class Condition : uint8_t {
  overflow, no_overflow, below, above_or_equal, equal, not_equal, below_or_equal, above,
  sign, no_sign, parity, no_parity, less, greater_or_equal, less_or_equal, greater,
  count_zero, loop, loop_equal, loop_not_equal,
};
// clang-format on

// Instructions that need care from whoever single-steps or copies them.
enum class Quirk : uint8_t {
  none,
  rep,     // a string instruction with a repeat prefix
  gather,  // or scatter: a page fault can stop it halfway
  tile,    // an AMX load or store, which can stop halfway too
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

// Whether a signal can come when the instruction has done only part of its work.
constexpr bool is_divisible(Quirk quirk) {
  return quirk == Quirk::rep || quirk == Quirk::gather || quirk == Quirk::tile;
}

struct Instruction {
  Address rip;
  InstructionBytes bytes;
  Architecture architecture = Architecture::x86_64;
  Flow flow = Flow::next;
  bool loads_rsp = false;  // as in Site
  Quirk quirk = Quirk::none;
  std::string_view mnemonic;      // as objdump spells it in Intel syntax, without prefixes
  std::optional<Address> target;  // of a direct branch or call, or of a rip-relative operand
  std::vector<Register> written;  // in the order of the enum; never rip; see cpu.h
  std::vector<MemoryOperand> memory;
  uint32_t undefined_flags = 0;
  std::optional<Condition> condition;  // of jcc, setcc, cmovcc, fcmovcc, loop and jrcxz
  uint8_t address_size = 8;            // also the size of the counter of `rep`, loop and jrcxz

  Address next_rip() const { return rip + bytes.size; }
};

// Nothing if the bytes are no instruction, or too few.
std::optional<Instruction> decode(std::span<const uint8_t> bytes, Address rip,
                                  Architecture architecture);

// A retpoline or return thunk starts with a call over a trap for speculation. That call is only a
// jump that pushes a word. `code` starts with the instruction.
bool opens_retpoline(const Instruction& instruction, std::span<const uint8_t> code);

}  // namespace ripwalk::x86
