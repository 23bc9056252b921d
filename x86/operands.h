// An instruction's operands and how data flows through it, for analyses and views.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "x86/bits.h"
#include "x86/instruction.h"

namespace ripwalk::x86 {

// Some bytes of a register: ah is {rax, 1, 1}. For mm3, `reg` is st3; see holder_of_mmx().
struct RegisterPart {
  Register reg = Register::rax;
  uint8_t offset = 0;
  uint8_t size = 8;
  std::string_view name;

  // For registers that fit in a word.
  uint64_t value_in(const Registers& registers) const {
    return truncate(registers[reg] >> 8 * offset, size);
  }
  bool overlaps(const RegisterPart& other) const {
    return reg == other.reg && offset < other.offset + other.size && other.offset < offset + size;
  }
};

// Any register by any of its names: "rax", "eax", "ah", "xmm3", "eflags".
std::optional<RegisterPart> find_register_part(std::string_view name);
// All of a register, and of a vector as wide as any CPU has it.
RegisterPart whole_part(Register reg);
// The low `size` bytes of a general register.
RegisterPart general_part(Register reg, uint32_t size);

// MMX registers stay where they are while st0..st7 turn with the top of the x87 stack.
inline Register holder_of_mmx(Register listed, const Registers& registers) {
  const uint64_t top = registers[Register::fstat] >> 11;
  return Register::st0 + (index_of(listed) - index_of(Register::st0) - top) % 8;
}

struct Operand {
  enum class Kind : uint8_t {
    reg,
    memory,
    address,  // worked out but not accessed: lea, prefetch, nop
    immediate,
    target,  // of a direct branch
  };

  Kind kind = Kind::reg;
  bool visible = false;  // it stands in the text
  bool read = false;
  bool written = false;
  bool floating = false;      // its elements are floating-point numbers
  uint16_t element_size = 0;  // in bytes, like `size`
  uint16_t size = 0;
  RegisterPart part;  // Kind::reg; it may be wider than `size`, as xmm0 is in addsd
  std::optional<RegisterPart> base;
  std::optional<RegisterPart> index;
  uint8_t scale = 1;
  // An immediate, extended to `size`; a target; a displacement, with rip included.
  uint64_t value = 0;
};

struct RegisterWrite {
  // The bytes that get a new value. They include those that are cleared: all of rax for eax.
  RegisterPart part;
  bool conditional = false;   // some of them may keep their old value: cmov, a merging mask
  bool pointer_step = false;  // it only moves on: rsp in push or call, rsi, rdi and rcx in movs
};

// The memory that is read and written is in Instruction::memory.
struct Semantics {
  // In Intel order, the visible ones first; without rip, flags and the write mask.
  std::vector<Operand> operands;
  std::vector<RegisterPart> value_inputs;    // what results are made from; lea's registers too
  std::vector<RegisterPart> address_inputs;  // what only says where memory is accessed
  std::vector<RegisterWrite> outputs;        // Instruction::written without rflags
  uint32_t flags_read = 0;
  uint32_t flags_written = 0;      // the undefined ones too
  bool flags_conditional = false;  // they may stay as they were: a shift by cl, repe cmps
  bool is_copy = false;            // its one source arrives unchanged, or only extended
  bool is_constant = false;        // xor eax,eax and its kin: value_inputs is empty
};

Semantics describe(const Instruction& instruction);

// For a pass over a whole file. It is cheaper than decode().
struct Outline {
  uint8_t size = 0;
  std::string_view mnemonic;
};
// Replaces `named_registers`, if given, by those of its Intel text, with repeats and rip.
std::optional<Outline> outline(std::span<const uint8_t> bytes, Architecture architecture,
                               std::vector<std::string_view>* named_registers = nullptr);

}  // namespace ripwalk::x86
