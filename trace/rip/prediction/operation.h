// What the predictor takes an instruction to do. A .rip file holds this for each site, so a reader
// needs no decoder, and a wrong operation costs only room. The numbers of the enums are stored.
#pragma once

#include <array>
#include <cstdint>

#include "model/registers.h"
#include "model/site.h"
#include "model/step_shape.h"
#include "trace/rip/bytes.h"

namespace ripwalk::trace {

// The index of a Register, or one of the places below.
using Slot = uint8_t;
constexpr Slot slot_of(Register reg) { return static_cast<Slot>(reg); }
namespace slot {
constexpr Slot first_wide = slot_of(Register::st0);
constexpr Slot zero = register_count;
constexpr Slot memory = zero + 1;  // what is read, and then what is written
constexpr Slot immediate = zero + 2;
constexpr Slot nowhere = zero + 3;  // for a result that is thrown away
constexpr Slot end = zero + 4;
}  // namespace slot

// clang-format off
enum class Verb : uint8_t {
  // Registers and memory are guessed to stay as they are.
  none,
  // These work on words; see integer.h.
  move, move_signed, address, move_if, set_if, exchange, swap_bytes, fill_with_sign,
  add, subtract, add_with_carry, subtract_with_borrow, exchange_and_add, compare_and_exchange,
  bit_and, bit_or, bit_xor, bit_and_not,
  shift_left, shift_right, shift_right_signed, rotate_left, rotate_right, shift_in_left, shift_in_right,
  multiply, multiply_wide, multiply_wide_signed, divide, divide_signed,
  test_bit, count_trailing, count_leading, highest_bit, count_ones, clear_high, change_lowest, test_masks,
  push, pop, leave, call, ret, jump, jump_if,
  // These work on vectors; see vector.cpp.
  none_wide, splice, clear_upper, broadcast, logic,
  add_lanes, subtract_lanes, multiply_lanes, least, greatest, shift_lanes, compare_lanes, test_lanes,
  sign_bits, interleave, shuffle_words, shuffle_bytes, shift_bytes, widen,
  add_floats, subtract_floats, multiply_floats, divide_floats, least_float, greatest_float, square_root,
  fused, order_floats, compare_floats, from_integer, to_integer, convert_float,
  end,
};
// clang-format on
constexpr bool is_branch(Verb verb) { return verb >= Verb::call && verb <= Verb::jump_if; }
constexpr bool is_wide(Verb verb) { return verb >= Verb::none_wide; }

struct AddressForm {
  uint64_t displacement = 0;
  Slot base = slot::zero;
  Slot index = slot::zero;
  Slot segment = slot::zero;
  uint8_t scale = 1;
  uint8_t unused_bits = 0;  // 32 where addresses wrap at 4 GiB

  friend bool operator==(const AddressForm&, const AddressForm&) = default;
};

struct Operation {
  // `destination` gets `first` VERB `second`.
  Verb verb = Verb::none;
  Slot destination = slot::nowhere;
  Slot first = slot::zero;
  Slot second = slot::zero;
  Slot third = slot::zero;
  // In bytes. For vectors they are those of the whole and of a lane.
  uint8_t size = 8;
  uint8_t source_size = 8;
  // Where the operands start in their slots, in bytes: 1 for ah.
  uint8_t destination_offset = 0;
  uint8_t first_offset = 0;
  uint8_t second_offset = 0;
  uint8_t variant = 0;       // a condition, or which of its kind the verb is
  bool keeps_upper = false;  // of a vector register, as SSE does and AVX doesn't
  uint16_t defined_flags = 0;
  uint16_t undefined_flags = 0;

  uint64_t immediate = 0;  // or a branch's target
  StepShape shape;         // of its usual steps
  AddressForm read;
  AddressForm write;
};

// Only a writer calls this, which decodes the instruction.
Operation operation_of(const Site& site, uint32_t vector_size);

void write_operation(ByteWriter& out, const Operation& operation);
// Whatever the bytes, the result is safe to run.
Operation read_operation(ByteReader& in);

}  // namespace ripwalk::trace
