#include "replay/protocol/agent_expression.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace ripwalk::replay {
namespace {

// clang-format off
enum class Opcode : uint8_t {
  add = 0x02, sub, mul, div_signed, div_unsigned, rem_signed, rem_unsigned, lsh, rsh_signed, rsh_unsigned,
  log_not = 0x0e, bit_and, bit_or, bit_xor, bit_not, equal, less_signed, less_unsigned, ext,
  ref8, ref16, ref32, ref64,
  if_goto = 0x20, go_to, const8, const16, const32, const64, reg, end, dup, pop, zero_ext, swap,
  pick = 0x32, rot,
};
// clang-format on

std::optional<uint64_t> combine(Opcode opcode, uint64_t a, uint64_t b) {
  using enum Opcode;
  const auto signed_a = static_cast<int64_t>(a);
  const auto signed_b = static_cast<int64_t>(b);
  const bool overflows = b == 0 || (signed_a == INT64_MIN && signed_b == -1);
  if (opcode >= div_signed && opcode <= rem_unsigned && overflows) return std::nullopt;
  if (opcode >= lsh && opcode <= rsh_unsigned && b >= 64) return std::nullopt;
  switch (opcode) {
    case add: return a + b;
    case sub: return a - b;
    case mul: return a * b;
    case div_signed: return signed_a / signed_b;
    case div_unsigned: return a / b;
    case rem_signed: return signed_a % signed_b;
    case rem_unsigned: return a % b;
    case lsh: return a << b;
    case rsh_signed: return signed_a >> b;
    case rsh_unsigned: return a >> b;
    case bit_and: return a & b;
    case bit_or: return a | b;
    case bit_xor: return a ^ b;
    case equal: return a == b;
    case less_signed: return signed_a < signed_b;
    case less_unsigned: return a < b;
    default: return std::nullopt;
  }
}

class Evaluator {
 public:
  Evaluator(std::span<const uint8_t> code, const RegisterFile& file,
            const KnownRegisters& registers, const MemoryReader& memory)
      : code_(code), file_(file), registers_(registers), memory_(memory) {}

  std::optional<uint64_t> run() {
    // GDB's own code never jumps backwards.
    for (size_t left = code_.size(); left > 0 && !has_failed_; --left) {
      const auto opcode = static_cast<Opcode>(operand(1));
      if (opcode == Opcode::end && !stack_.empty()) return stack_.back();
      obey(opcode);
    }
    return std::nullopt;
  }

 private:
  // Operands have their most significant byte first.
  uint64_t operand(size_t size) {
    uint64_t value = 0;
    has_failed_ |= next_ + size > code_.size();
    for (; size > 0 && !has_failed_; --size) value = value << 8 | code_[next_++];
    return value;
  }

  uint64_t peek(size_t depth) {
    has_failed_ |= depth >= stack_.size();
    return has_failed_ ? 0 : stack_[stack_.size() - 1 - depth];
  }

  uint64_t pop() {
    const uint64_t value = peek(0);
    if (!stack_.empty()) stack_.pop_back();
    return value;
  }

  void push(std::optional<uint64_t> value) {
    has_failed_ |= !value;
    stack_.push_back(value.value_or(0));
  }

  void load(size_t size) {
    uint64_t value = 0;
    const bool is_known = memory_.read({pop()}, {reinterpret_cast<uint8_t*>(&value), size}) == size;
    push(is_known ? std::optional(value) : std::nullopt);
  }

  void load_register() {
    const std::span<const uint8_t> bytes = file_.bytes(operand(2), registers_);
    uint64_t value = 0;
    if (bytes.empty() || bytes.size() > sizeof value) return push(std::nullopt);
    std::memcpy(&value, bytes.data(), bytes.size());
    push(value);
  }

  void extend(bool is_signed) {
    const uint64_t unused = 64 - std::clamp<uint64_t>(operand(1), 1, 64);
    const uint64_t high = pop() << unused;
    push(is_signed ? static_cast<int64_t>(high) >> unused : high >> unused);
  }

  // The top of the stack sinks below the others.
  void rotate(size_t count) {
    peek(count - 1);
    if (!has_failed_)
      std::ranges::rotate(std::span(stack_).last(count), std::span(stack_).last(count).end() - 1);
  }

  void obey(Opcode opcode) {
    const auto after = [&](Opcode first) {
      return static_cast<int>(opcode) - static_cast<int>(first);
    };
    switch (opcode) {
      case Opcode::log_not: return push(pop() == 0);
      case Opcode::bit_not: return push(~pop());
      case Opcode::ext:
      case Opcode::zero_ext: return extend(opcode == Opcode::ext);
      case Opcode::ref8:
      case Opcode::ref16:
      case Opcode::ref32:
      case Opcode::ref64: return load(size_t{1} << after(Opcode::ref8));
      case Opcode::const8:
      case Opcode::const16:
      case Opcode::const32:
      case Opcode::const64: return push(operand(size_t{1} << after(Opcode::const8)));
      case Opcode::if_goto:
      case Opcode::go_to:
        if (const uint64_t target = operand(2); opcode == Opcode::go_to || pop() != 0)
          next_ = target;
        return;
      case Opcode::reg: return load_register();
      case Opcode::dup: return push(peek(0));
      case Opcode::pick: return push(peek(operand(1)));
      case Opcode::pop: pop(); return;
      case Opcode::swap: return rotate(2);
      case Opcode::rot: return rotate(3);
      default: {
        const uint64_t second = pop();
        return push(combine(opcode, pop(), second));
      }
    }
  }

  std::span<const uint8_t> code_;
  const RegisterFile& file_;
  const KnownRegisters& registers_;
  const MemoryReader& memory_;
  size_t next_ = 0;
  std::vector<uint64_t> stack_;
  bool has_failed_ = false;
};

}  // namespace

std::optional<uint64_t> evaluate(std::span<const uint8_t> code, const RegisterFile& file,
                                 const KnownRegisters& registers, const MemoryReader& memory) {
  return Evaluator(code, file, registers, memory).run();
}

}  // namespace ripwalk::replay
