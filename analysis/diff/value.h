// The values in a report, with all that it takes to spell them once the comparison has moved on.
#pragma once

#include <array>
#include <string>
#include <variant>

#include "analysis/machine/process_state.h"

namespace ripwalk::analysis::diff {

// Something of trace A, and of trace B.
template <typename T>
using Both = std::array<T, 2>;

// The contents of a register or of memory.
struct Number {
  uint64_t bits = 0;
  uint32_t size = 8;
  TypeKind type = TypeKind::unknown;
  std::string_view mnemonic;  // of the instruction that handles it

  bool operator==(const Number& other) const { return bits == other.bits && size == other.size; }
};

// An argument or result that a prototype describes.
struct TypedWord {
  uint64_t bits = 0;
  ArgumentType type = ArgumentType::unknown;

  bool operator==(const TypedWord&) const = default;
};

// An address in a global, a function or a module, whose name means the same in both runs.
struct SymbolOffset {
  std::string name;
  uint64_t offset = 0;
  bool is_variable = false;

  bool operator==(const SymbolOffset&) const = default;
};

// Any other address.
struct Pointer {
  Address address;
  AddressKind kind = AddressKind::unknown;
  std::string local;  // the variable there, if known

  bool operator==(const Pointer&) const = default;
};

struct Flags {
  uint64_t values = 0;
  uint64_t which = 0;

  bool operator==(const Flags&) const = default;
};

// A part of a string or buffer.
struct Excerpt {
  std::string bytes;
  bool is_text = true;
  bool skips_start = false;
  bool goes_on = false;

  bool operator==(const Excerpt&) const = default;
};

// A stream that differs only past the bytes that were kept of it.
struct StreamSize {
  uint64_t size = 0;
  bool is_second = false;

  bool operator==(const StreamSize&) const = default;
};

// A site stands for its instruction, and the monostate for a value that one side lacks.
using Value = std::variant<std::monostate, Number, TypedWord, SymbolOffset, Pointer, Flags, Excerpt,
                           StreamSize, const Site*>;

struct NamedValue {
  std::string name;
  Value value;
};

// The same thing in both runs.
struct ValuePair {
  // clang-format off
  enum class Role : uint8_t {
    operand, flags, instruction, read, written, read_address, written_address,  // of a step
    argument, result, text, data, input, output, argv,                          // of a call
    value,                                                                      // of a line
  };
  // clang-format on

  Role role = Role::operand;
  Both<Value> values;
  std::string name;   // of its register, variable or parameter, if it has one
  size_t number = 0;  // of an argument, from 1, or in argv
};

}  // namespace ripwalk::analysis::diff
