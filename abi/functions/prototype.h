// What a folded function takes and gives, by its name or by its declaration.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "model/address.h"
#include "model/call.h"
#include "model/program.h"
#include "model/registers.h"

namespace ripwalk::abi {

// System V x86-64 psABI, "Parameter Passing".
inline constexpr std::array argument_registers = {Register::rdi, Register::rsi, Register::rdx,
                                                  Register::rcx, Register::r8,  Register::r9};
constexpr size_t vector_argument_count = 8;

// A printf or scanf format among the parameters, which says what the further arguments are.
struct FormatParameter {
  enum class Family : uint8_t { print, scan };

  size_t index = 0;
  Family family = Family::print;
};

// The psABIs leave the bits above a narrow integer undefined, and gcc leaves garbage in results.
struct Widening {
  uint8_t from_size = 8;
  bool is_signed = false;
};

// Types are in the order of the call, `this` first. Floating values travel in xmm0, xmm1, ... and
// the others in rdi, rsi, ...; in 32-bit code all are on the stack, and `int64` takes two slots.
struct Prototype {
  std::vector<ArgumentType> parameters;
  std::optional<ArgumentType> result;  // none if it is void; `unknown` if the name doesn't tell
  std::optional<FormatParameter> format;
  Widening result_widening;
};

struct CalledFunction {
  std::string name;
  std::optional<Prototype> prototype;
};

// `name` is demangled, and may end in "@plt" or a symbol version.
std::optional<Prototype> find_prototype(std::string_view name, Architecture architecture);

// From debug information. Nothing if a structure on the stack, or another type that no ArgumentType
// stands for, is passed or returned, since that moves the other arguments.
std::optional<Prototype> declared_prototype(const Type& result,
                                            const std::vector<Parameter>& parameters,
                                            Architecture architecture,
                                            std::span<const Storage> result_pieces = {});

// The arguments that a format asks for, as far as their types are sure. A "%.5s" is a plain
// pointer, since its text needn't end.
std::vector<ArgumentType> format_arguments(std::string_view format, FormatParameter::Family family,
                                           Architecture architecture);

}  // namespace ripwalk::abi
