// Which input bytes of an instruction make which of its output bytes.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "x86/operands.h"

namespace ripwalk::x86 {

// Where a value enters or leaves an instruction. When the x87 stack turns, an input is named as
// before the instruction and an output as after it.
struct Port {
  enum class Kind : uint8_t { reg, memory };  // memory: what the instruction reads, or writes

  Kind kind = Kind::memory;
  Register reg = Register::rax;
  uint64_t mask = 0;  // a bit for each byte; for rflags, the flags' own bits
  std::string_view name;
  // With a size, memory is only what lies in this part of DataFlow::state_area.
  uint32_t offset = 0;
  uint32_t size = 0;

  static Port of(const RegisterPart& part) {
    return {Kind::reg, part.reg, low_bits(part.size) << part.offset, part.name};
  }
  static Port of_flags(uint64_t flags) { return {Kind::reg, Register::rflags, flags, "flags"}; }
  bool is(Register other) const { return kind == Kind::reg && reg == other; }
  bool is_flags() const { return is(Register::rflags); }
};

struct Transfer {
  enum class Kind : uint8_t {
    copy,         // byte for byte from its one source; bytes past the source's end are zero
    signed_copy,  // the same, but those bytes repeat the sign
    computation,
    constant,
    stack_address,
    system_call,
    processor,  // rdtsc, cpuid, rdrand
  };

  Kind kind = Kind::computation;
  Port to;
  std::vector<Port> from;
  bool may_keep = false;  // `to` may be left as it was
  // A side effect that is no news to a reader, such as st0 becoming st1 when a value is pushed.
  bool incidental = false;
};

using Transfers = std::vector<Transfer>;

constexpr bool is_x87(Register reg) { return !is_word(reg) && !is_vector(reg); }
// It may move the top of the x87 stack, which gives all of st0..st7 new values.
bool turns_x87_stack(const Instruction& instruction);

// The transfers of one run of an instruction. `x87_turn` is the number of places by which it pushes
// the x87 stack down, modulo 8.
Transfers transfers_of(const Instruction& instruction, const Semantics& semantics,
                       uint32_t x87_turn = 0);
// How many bytes of its source an indirect branch takes as the address. A far branch finds a
// segment selector after them.
uint32_t destination_size(const Instruction& instruction);

struct DataFlow {
  enum class Choice : uint8_t { none, condition, repetition, x87_turn, state_components };
  enum Repetition : uint8_t { upwards, downwards, no_iteration };

  DataFlow() = default;
  DataFlow(const Instruction& instruction, const Semantics& semantics);

  // Which of `variants` applies to a run that started from `before` and wrote these registers.
  uint32_t variant_of(const Registers& before, std::span<const RegisterValue> written) const;

  // Most instructions have one. A cmov moves or doesn't, a `rep` has one for each Repetition, an
  // instruction that moves the top of the x87 stack has one for each turn, and xsave and xrstor
  // have one for each value of the low three bits of eax.
  std::vector<Transfers> variants{1};
  // Inputs that steer the instruction, so that they may change any output without being part of it:
  // a condition, a repeat count, the direction flag, a rounding mode.
  std::vector<Port> controls;
  Transfer destination{.kind = Transfer::Kind::constant};  // of a branch
  uint32_t destination_size = 0;
  uint32_t repeated_copy_size = 0;   // the element size of a `rep movs`, else 0
  bool stores_hidden_state = false;  // such as the address of the last x87 instruction

  std::optional<MemoryOperand> state_area;  // of xsave, fxsave and their kin

  Choice choice = Choice::none;
  Condition condition{};
  uint8_t counter_size = 8;
};

// A `rep movs` whose ranges overlap may read what it has just written. This gives the offset in
// `from` of the byte, as it was before the instruction, that ends up at `offset` in `to`.
uint64_t source_of_copied_byte(uint64_t offset, AddressRange from, AddressRange to,
                               uint32_t element_size, DataFlow::Repetition direction);

}  // namespace ripwalk::x86
