// The verbs that work on words. They are part of the format: changing one makes old files
// unreadable.
#pragma once

#include <bit>
#include <cstdint>

#include "trace/rip/prediction/cpu.h"
#include "trace/rip/prediction/host_flags.h"
#include "x86/bits.h"
#include "x86/conditions.h"

namespace ripwalk::trace {

constexpr bool leaves_flags_undefined(Verb verb) {
  return verb >= Verb::bit_and_not && verb <= Verb::change_lowest;
}

[[gnu::always_inline]] inline bool condition_holds(Cpu& cpu, const Operation& op) {
  return x86::holds(static_cast<x86::Condition>(op.variant), cpu[Register::rflags]);
}

// Whether its operands all have its size and start their registers, as most do.
inline bool is_plain(const Operation& op) {
  return (op.verb != Verb::move || op.source_size == op.size) &&
         (op.destination_offset | op.first_offset | op.second_offset) == 0;
}

void run_integer_verb(Cpu& cpu, const Operation& op, const FlagHabits& habits);

// `plain_size` is the size of an operation that is_plain(), or 0. It only makes the code shorter.
template <uint32_t plain_size>
class IntegerUnit {
 public:
  IntegerUnit(Cpu& cpu, const Operation& op, const FlagHabits& habits)
      : cpu_(cpu), op_(op), habits_(habits), unused_(64 - 8 * or_plain(op.size)) {}

  // cpu.rip is that of the next instruction in memory.
  template <Verb verb>
  [[gnu::always_inline]] void run() {
    using enum Verb;
    if constexpr (verb == move) put(x86::truncate(second(), or_plain(op_.source_size)));
    if constexpr (verb == move_signed) put(x86::sign_extend(second(), op_.source_size));
    if constexpr (verb == address) put(cpu_.sum_of(op_.read));
    if constexpr (verb == move_if) put(condition_holds(cpu_, op_) ? second() : first());
    if constexpr (verb == set_if) put(condition_holds(cpu_, op_));
    if constexpr (verb == exchange) put_both(second(), first());
    if constexpr (verb == swap_bytes) put(__builtin_bswap64(second()) >> unused_);
    if constexpr (verb == fill_with_sign) put(signed_of(second()) >> 63);
    if constexpr (verb == add) put(sum(first(), second()));
    if constexpr (verb == subtract) put(difference(first(), second()));
    if constexpr (verb == add_with_carry) put(sum<CarryIn::yes>(first(), second()));
    if constexpr (verb == subtract_with_borrow) put(difference<CarryIn::yes>(first(), second()));
    if constexpr (verb == exchange_and_add) put_both(sum(first(), second()), first());
    if constexpr (verb == compare_and_exchange) exchange_if_equal();
    if constexpr (verb == bit_and) put_logic(first() & second());
    if constexpr (verb == bit_and_not) put_tested(~first() & second());
    if constexpr (verb == bit_or) put_logic(first() | second());
    if constexpr (verb == bit_xor) put_logic(first() ^ second());
    if constexpr (verb >= shift_left && verb <= shift_in_right) shift<verb>();
    if constexpr (verb >= multiply && verb <= multiply_wide_signed) product<verb>();
    if constexpr (verb == divide || verb == divide_signed) quotient(verb == divide_signed);
    if constexpr (verb >= test_bit && verb <= test_masks) work_on_bits<verb>();
    if constexpr (verb >= push && verb <= jump) move_on<verb>();
  }

 private:
  static uint32_t or_plain(uint32_t size) { return plain_size ? plain_size : size; }
  static uint32_t bits_in(uint32_t offset) { return plain_size ? 0 : 8 * offset; }

  uint64_t first() const { return cpu_.words[op_.first] >> bits_in(op_.first_offset); }
  uint64_t second() const { return cpu_.words[op_.second] >> bits_in(op_.second_offset); }
  uint64_t unsigned_of(uint64_t value) const { return value << unused_ >> unused_; }
  int64_t signed_of(uint64_t value) const {
    return static_cast<int64_t>(value << unused_) >> unused_;
  }
  uint64_t top_bit(uint64_t value) const { return value << unused_ >> 63; }
  uint32_t width() const { return 64 - unused_; }

  [[gnu::always_inline]] void put(uint64_t value) {
    put(op_.destination, op_.destination_offset, value);
  }
  [[gnu::always_inline]] void put(Slot to, uint32_t offset, uint64_t value) {
    const uint64_t mask = ~uint64_t{0} >> unused_ << bits_in(offset);
    const uint64_t kept = or_plain(op_.size) < 4 ? ~mask : 0;
    cpu_.words[to] = (cpu_.words[to] & kept) | (value << bits_in(offset) & mask);
  }
  void put_both(uint64_t for_first, uint64_t for_second) {
    put(op_.second, op_.second_offset, for_second);
    put(for_first);
  }

  // Calls compute(T{}) with the unsigned type of the operands.
  [[gnu::always_inline]] Outcome sized(const auto& compute) const {
    switch (or_plain(op_.size)) {
      case 1: return compute(uint8_t{});
      case 2: return compute(uint16_t{});
      case 4: return compute(uint32_t{});
      default: return compute(uint64_t{});
    }
  }

  // ZF, SF and PF.
  [[gnu::always_inline]] uint64_t flags_of(uint64_t result) const {
    return sized([&]<typename T>(T) { return host_test<T>(result); }).flags;
  }

  [[gnu::always_inline]] void set_flags(uint64_t flags) {
    uint64_t& rflags = cpu_[Register::rflags];
    rflags ^= (rflags ^ flags) & op_.defined_flags;
  }
  [[gnu::always_inline]] void set_all_flags(uint64_t flags, uint64_t from_source = 0) {
    uint64_t& rflags = cpu_[Register::rflags];
    rflags ^= (rflags ^ habits_.guess(rflags, flags, from_source)) & op_.undefined_flags;
    set_flags(flags);
  }
  [[gnu::always_inline]] void put_tested(uint64_t result, uint64_t more_flags = 0) {
    set_all_flags(flags_of(result) | more_flags);
    put(result);
  }

  [[gnu::always_inline]] void put_logic(uint64_t result) {
    set_flags(flags_of(result));
    put(result);
  }

  [[gnu::always_inline]] uint64_t flagged(Outcome outcome) {
    set_flags(outcome.flags);
    return outcome.result;
  }
  template <CarryIn carry = CarryIn::no>
  [[gnu::always_inline]] uint64_t sum(uint64_t a, uint64_t b) {
    return flagged(
        sized([&]<typename T>(T) { return host_add<T, carry>(a, b, cpu_[Register::rflags]); }));
  }
  template <CarryIn carry = CarryIn::no>
  [[gnu::always_inline]] uint64_t difference(uint64_t a, uint64_t b) {
    return flagged(sized(
        [&]<typename T>(T) { return host_subtract<T, carry>(a, b, cpu_[Register::rflags]); }));
  }

  void exchange_if_equal() {
    const uint64_t old = first();
    if (unsigned_of(difference(cpu_[Register::rax], old)) == 0)
      put(second());
    else
      put(slot_of(Register::rax), 0, old);
  }

  template <Verb verb>
  [[gnu::always_inline]] void shift() {
    using enum Verb;
    constexpr bool is_left = verb == shift_left || verb == rotate_left || verb == shift_in_left;
    constexpr bool is_rotation = verb == rotate_left || verb == rotate_right;
    const uint64_t value = unsigned_of(first());
    uint32_t count = second() & (width() == 64 ? 63 : 31);
    if (count == 0) return put(value);
    if (is_rotation) count = (count - 1) % width() + 1;
    // What comes in at the other end.
    const uint64_t filler = is_rotation                  ? value
                            : verb >= shift_in_left      ? unsigned_of(cpu_.words[op_.third])
                            : verb == shift_right_signed ? signed_of(value) >> 63
                                                         : 0;
    const uint32_t rest = count < width() ? width() - count : 0;
    const uint64_t result =
        is_left ? value << count | filler >> rest : value >> count | filler << rest;
    const uint64_t out = (is_left ? value >> rest : value >> (count - 1)) & 1;
    const uint64_t last_change = top_bit(result) ^ (is_left ? out : top_bit(result << 1));
    const uint64_t first_change = top_bit(value) ^ (is_left ? top_bit(value << 1) : filler & 1);
    set_all_flags(flags_of(result) | out * flag::carry | last_change * flag::overflow,
                  first_change * flag::overflow);
    put(result);
  }

  template <Verb verb>
  [[gnu::always_inline]] void product() {
    constexpr bool is_signed = verb != Verb::multiply_wide;
    const __uint128_t whole =
        is_signed ? static_cast<__uint128_t>(__int128_t{signed_of(first())} * signed_of(second()))
                  : __uint128_t{unsigned_of(first())} * unsigned_of(second());
    const auto low = static_cast<uint64_t>(whole);
    const auto high = static_cast<uint64_t>(whole >> width());
    const bool overflows = unsigned_of(is_signed ? high ^ signed_of(low) >> 63 : high) != 0;
    put_tested(low, overflows * (flag::carry | flag::overflow));
    if (verb != Verb::multiply) put(op_.third, 0, high);
  }

  // Only dividends that fit in the low register are guessed.
  void quotient(bool is_signed) {
    const uint64_t divisor = is_signed ? signed_of(second()) : unsigned_of(second());
    if (divisor == 0 || divisor == ~uint64_t{0}) return;
    const uint64_t dividend = first();
    const uint64_t result = is_signed ? signed_of(dividend) / static_cast<int64_t>(divisor)
                                      : unsigned_of(dividend) / divisor;
    put_tested(result);
    put(op_.third, 0, dividend - result * divisor);
  }

  template <Verb verb>
  void work_on_bits() {
    using enum Verb;
    const uint64_t a = unsigned_of(first());
    const uint64_t b = unsigned_of(second());
    if constexpr (verb == test_bit) {
      const uint64_t bit = uint64_t{1} << b % width();
      set_all_flags((a & bit) != 0);
      put(std::array{a, a | bit, a & ~bit, a ^ bit}[op_.variant % 4]);
    } else if constexpr (verb == count_trailing || verb == highest_bit) {
      // Variant 1 is bsf or bsr, which leave the destination alone if there is no bit.
      const uint64_t found = verb == highest_bit ? std::bit_width(b) - 1
                             : b                 ? std::countr_zero(b)
                                                 : width();
      const uint64_t zero = op_.variant ? b : found;
      set_all_flags((flags_of(found) & ~flag::zero) | (zero == 0) * flag::zero | (b == 0));
      if (b || !op_.variant) put(found);
    } else if constexpr (verb == count_leading) {
      put_tested(width() - std::bit_width(b), b == 0);
    } else if constexpr (verb == count_ones) {
      set_flags((b == 0) * flag::zero);
      put(std::popcount(b));
    } else if constexpr (verb == clear_high) {
      put_tested(a & x86::low_bits(b & 0xff), (b & 0xff) >= width());
    } else if constexpr (verb == change_lowest) {
      // blsr, blsmsk and blsi.
      put_tested(std::array{b & (b - 1), b ^ (b - 1), b & -b}[op_.variant % 3],
                 (b == 0) != (op_.variant == 2));
    } else {
      // ktest and kortest.
      const uint64_t some = op_.variant ? a | b : a & b;
      const uint64_t others = op_.variant ? unsigned_of(~some) : ~a & b;
      set_flags((some == 0) * flag::zero | (others == 0) * flag::carry);
    }
  }

  template <Verb verb>
  [[gnu::always_inline]] void move_on() {
    using enum Verb;
    uint64_t& rsp = cpu_[Register::rsp];
    uint64_t& memory = cpu_.words[slot::memory];
    const uint64_t operand = cpu_.words[op_.second];
    if (verb == leave) rsp = cpu_[Register::rbp];
    if (verb == push || verb == call) {
      rsp -= op_.size;
      memory = verb == call ? cpu_.rip : operand;
    } else if (verb != jump) {
      rsp += op_.size + (verb == ret ? op_.immediate : 0);
    }
    if (verb == pop || verb == leave) put(memory);
    if (verb >= call) cpu_.rip = verb == ret ? memory : operand;
    cpu_.depth += (verb == call) - (verb == ret);
  }

  Cpu& cpu_;
  const Operation& op_;
  const FlagHabits& habits_;
  uint32_t unused_;  // the bits of a word that lie above the operands
};

}  // namespace ripwalk::trace
