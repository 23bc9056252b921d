#include "trace/rip/prediction/vector.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <functional>

#include "x86/bits.h"

namespace ripwalk::trace {

namespace {

// Most shuffles work within parts of this many bytes.
constexpr size_t block = 16;

template <typename T>
using Lanes = std::array<T, max_vector_size / sizeof(T)>;

template <typename T>
T lane_of(const Vector& vector, size_t index) {
  T lane;
  std::memcpy(&lane, &vector[index * sizeof lane % max_vector_size], sizeof lane);
  return lane;
}

// The compiler may swap the operands of an addition, and that changes which NaN comes out.
template <typename T>
T without_nan(T value) {
  return std::isnan(value) ? 0 : value;
}

class VectorUnit {
 public:
  VectorUnit(Cpu& cpu, const Operation& op)
      : cpu_(cpu), op_(op), a_(operand(op.first, words_[0])), b_(operand(op.second, words_[1])) {}

  void run() {
    using enum Verb;
    if (op_.verb >= add_floats)
      op_.source_size == 4 ? run_on_floats<float>() : run_on_floats<double>();
    else if (op_.verb < add_lanes && op_.verb != broadcast)
      run_on_bytes();
    else if (op_.source_size == 1)
      has(variant::is_signed) ? run_on_lanes<int8_t>() : run_on_lanes<uint8_t>();
    else if (op_.source_size == 2)
      has(variant::is_signed) ? run_on_lanes<int16_t>() : run_on_lanes<uint16_t>();
    else if (op_.source_size == 4)
      has(variant::is_signed) ? run_on_lanes<int32_t>() : run_on_lanes<uint32_t>();
    else
      has(variant::is_signed) ? run_on_lanes<int64_t>() : run_on_lanes<uint64_t>();
    store();
  }

 private:
  bool has(uint8_t bit) const { return (op_.variant & bit) != 0; }

  // A register that is a word is widened in `room`.
  const Vector& operand(Slot from, Vector& room) {
    if (from >= slot::first_wide) return cpu_.vector(from);
    room = {};
    std::memcpy(room.data(), &cpu_.words[from], sizeof(uint64_t));
    return room;
  }

  void store() {
    if (op_.destination < slot::first_wide) {
      cpu_.words[op_.destination] = lane_of<uint64_t>(result_, 0);
      return;
    }
    Vector& to = cpu_.vector(op_.destination);
    for (size_t at = 0; at < max_vector_size; at += block) {
      if (at < op_.size)
        std::memcpy(&to[at], &result_[at], block);
      else if (!op_.keeps_upper)
        std::memset(&to[at], 0, block);
    }
  }

  template <typename T>
  void set(size_t index, T value) {
    std::memcpy(&result_[index * sizeof value % max_vector_size], &value, sizeof value);
  }

  // All lanes, whatever the size, so that the loop has a fixed length and is vectorised.
  template <typename T>
  void combine(const auto& function) {
    const auto a = std::bit_cast<Lanes<T>>(a_);
    const auto b = std::bit_cast<Lanes<T>>(b_);
    Lanes<T> lanes;
    for (size_t i = 0; i < lanes.size(); ++i) lanes[i] = static_cast<T>(function(a[i], b[i]));
    result_ = std::bit_cast<Vector>(lanes);
  }

  // Turns the result's lanes into their sign bits, of which only those in `mask` count.
  template <typename T>
  void keep_signs(uint64_t mask) {
    uint64_t bits = 0;
    if constexpr (sizeof(T) == 1) {
      // The product gathers the eight signs of a word in its top byte.
      for (size_t i = 0; i < op_.size / 8U; ++i)
        bits |=
            (lane_of<uint64_t>(result_, i) & 0x8080808080808080) * 0x2040810204081 >> 56 << 8 * i;
    } else {
      for (size_t i = 0; i < op_.size / sizeof(T); ++i)
        bits |= uint64_t{lane_of<std::make_signed_t<T>>(result_, i) < 0} << i;
    }
    set(0, bits & mask);
  }

  // The result has lanes of all ones, or bits if it goes to a mask register.
  template <typename T>
  void test(const auto& holds) {
    combine<T>([&](T a, T b) { return holds(a, b) ? -1 : 0; });
    if (op_.destination < slot::first_wide)
      keep_signs<T>(op_.third == slot::zero ? ~uint64_t{0} : cpu_.words[op_.third]);
  }

  void run_on_bytes() {
    if (op_.verb == Verb::splice) {
      result_ = a_;
      std::memcpy(&result_[op_.destination_offset], &b_[op_.second_offset], op_.source_size);
    } else if (op_.verb == Verb::clear_upper) {
      for (size_t i = 0; i < 16; ++i)
        std::fill_n(&cpu_.vector(slot_of(Register::vector0 + i))[block], max_vector_size - block,
                    0);
    } else {
      // The immediate is a truth table, as in vpternlog.
      const Vector& c = operand(op_.third, words_[2]);
      for (size_t i = 0; i < op_.size / 8U; ++i) {
        uint64_t word = 0;
        for (uint32_t row = 0; row < 8; ++row) {
          const auto input = [&](const Vector& vector, uint32_t bit) {
            return lane_of<uint64_t>(vector, i) ^ (row & bit ? 0 : ~uint64_t{0});
          };
          if (op_.immediate >> row & 1) word |= input(c, 4) & input(a_, 2) & input(b_, 1);
        }
        set(i, word);
      }
    }
  }

  template <typename T>
  void run_on_lanes() {
    using enum Verb;
    // Wide enough, and unsigned, so that nothing overflows.
    using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
    const uint64_t count = op_.immediate;
    switch (op_.verb) {
      case broadcast: return combine<T>([lane = lane_of<T>(b_, 0)](T, T) { return lane; });
      case add_lanes: return combine<T>(std::plus<Bits>());
      case subtract_lanes: return combine<T>(std::minus<Bits>());
      case multiply_lanes: return combine<T>(std::multiplies<Bits>());
      case least: return combine<T>([](T a, T b) { return std::min(a, b); });
      case greatest: return combine<T>([](T a, T b) { return std::max(a, b); });
      case shift_lanes:
        if (count >= 8 * sizeof(T)) return;
        if (has(variant::is_high)) return combine<T>([&](T, Bits b) { return b << count; });
        return combine<T>([&](T, T b) { return b >> count; });
      case compare_lanes: return compare<T>();
      case test_lanes: return test<T>([&](T a, T b) { return !(a & b) == has(variant::is_high); });
      case sign_bits: result_ = b_; return keep_signs<T>(~uint64_t{0});
      case widen:
        // The immediate is the size of the new lanes.
        for (size_t i = 0, size = std::clamp<size_t>(count, 2, 8); (i + 1) * size <= op_.size;
             ++i) {
          const auto lane = static_cast<int64_t>(+lane_of<T>(b_, i));
          std::memcpy(&result_[i * size], &lane, size);
        }
        return;
      default: return shuffle<T>();
    }
  }

  // The immediate is the predicate of vpcmp.
  template <typename T>
  void compare() {
    switch (op_.immediate % 8) {
      case 0: return test<T>(std::equal_to());
      case 1: return test<T>(std::less());
      case 2: return test<T>(std::less_equal());
      case 4: return test<T>(std::not_equal_to());
      case 5: return test<T>(std::greater_equal());
      default: return test<T>(std::greater());
    }
  }

  template <typename T>
  void shuffle() {
    constexpr size_t per_block = block / sizeof(T);
    const uint64_t choice = op_.immediate;
    for (size_t i = 0; i < op_.size / sizeof(T); ++i) {
      const size_t start = i / per_block * per_block;
      const size_t place = i % per_block;
      // Lane `at` of the same block of `second`, which `first` continues and zeros surround.
      const auto pick = [&](size_t at) {
        return at < 2 * per_block ? lane_of<T>(at < per_block ? b_ : a_, start + at % per_block)
                                  : T{};
      };
      if (op_.verb == Verb::interleave)
        set(i, pick(!(place % 2) * per_block + (place + has(variant::is_high) * per_block) / 2));
      else if (op_.verb == Verb::shuffle_words)
        set(i, pick((place < per_block / 2) * per_block +
                    (sizeof(T) == 8 ? choice >> i & 1 : choice >> 2 * place & 3)));
      else if (op_.verb == Verb::shuffle_bytes)
        set(i, b_[i] & 0x80 ? T{} : pick(per_block + b_[i] % per_block));
      else
        set(i, pick(has(variant::is_high) ? place - choice : place + choice));
    }
  }

  // Under the default MXCSR.
  template <typename T>
  void run_on_floats() {
    using enum Verb;
    const Vector& c = operand(op_.third, words_[2]);
    if (has(variant::is_scalar))
      result_ = op_.verb == fused ? operand(op_.destination, words_[0]) : a_;
    const size_t lanes = has(variant::is_scalar) ? 1 : op_.size / sizeof(T);
    for (size_t i = 0; i < lanes; ++i) {
      const T a = lane_of<T>(a_, i);
      const T b = lane_of<T>(b_, i);
      switch (op_.verb) {
        case add_floats: set(i, without_nan(a + b)); break;
        case subtract_floats: set(i, without_nan(a - b)); break;
        case multiply_floats: set(i, without_nan(a * b)); break;
        case divide_floats: set(i, without_nan(a / b)); break;
        case least_float: set(i, without_nan(a < b ? a : b)); break;
        case greatest_float: set(i, without_nan(a > b ? a : b)); break;
        case square_root: set(i, b >= 0 ? std::sqrt(b) : T{}); break;
        case fused: {
          const T third = lane_of<T>(c, i);
          set(i, without_nan(std::fma(has(variant::negates_product) ? -a : a, b,
                                      has(variant::negates_third) ? -third : third)));
          break;
        }
        case order_floats: order(a, b); break;
        case compare_floats: {
          // Bit 2 of the predicate negates it.
          const bool holds =
              std::array{a == b, a < b, a <= b, std::isunordered(a, b)}[op_.immediate % 4];
          using Bits = std::conditional_t<sizeof(T) == 8, int64_t, int32_t>;
          set(i, -static_cast<Bits>(holds != ((op_.immediate & 4) != 0)));
          break;
        }
        default: convert(i, b);
      }
    }
  }

  void order(double a, double b) {
    const uint64_t flags = std::isunordered(a, b) ? flag::zero | flag::parity | flag::carry
                                                  : (a == b) * flag::zero | (a < b) * flag::carry;
    cpu_[Register::rflags] = (cpu_[Register::rflags] & ~uint64_t{op_.defined_flags}) | flags;
  }

  // The immediate is the size of an integer.
  template <typename T>
  void convert(size_t index, T value) {
    const bool is_long = op_.immediate == 8;
    if (op_.verb == Verb::from_integer) {
      set(index,
          static_cast<T>(is_long ? lane_of<int64_t>(b_, index) : lane_of<int32_t>(b_, index)));
    } else if (op_.verb == Verb::to_integer) {
      const int64_t whole = std::abs(value) < 0x1p63 ? static_cast<int64_t>(value) : INT64_MIN;
      is_long ? set(index, whole) : set(index, static_cast<int32_t>(whole));
    } else if (sizeof(T) == 4) {
      set(index, without_nan(static_cast<float>(lane_of<double>(b_, index))));
    } else {
      set(index, without_nan(double{lane_of<float>(b_, index)}));
    }
  }

  Cpu& cpu_;
  const Operation& op_;
  std::array<Vector, 3> words_;  // NOLINT(*-member-init): operand() fills those that it uses
  const Vector& a_;
  const Vector& b_;
  Vector result_{};
};

}  // namespace

void run_vector_verb(Cpu& cpu, const Operation& op) {
  if (op.verb != Verb::none_wide) VectorUnit(cpu, op).run();
}

}  // namespace ripwalk::trace
