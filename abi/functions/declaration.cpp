// Reads a prototype out of the types that debug information gives.
#include "abi/functions/prototype.h"

namespace ripwalk::abi {
namespace {

using enum ArgumentType;

bool is_string(const Type& type) {
  return type.name == "const char *" || type.name == "const char *const";
}

std::optional<ArgumentType> integer_type(const Type& type, Architecture architecture) {
  if (type.size > 8) return std::nullopt;
  if (type.size < 8) return int32;
  // In 32-bit code a `size` takes one slot.
  return type.kind == TypeKind::unsigned_integer && architecture == Architecture::x86_64 ? size
                                                                                         : int64;
}

std::optional<ArgumentType> argument_type(const Type& type, Architecture architecture) {
  switch (type.kind) {
    case TypeKind::pointer: return is_string(type) ? string : pointer;
    case TypeKind::character:
    case TypeKind::boolean: return type.size == 1 ? character : int32;
    case TypeKind::signed_integer:
    case TypeKind::unsigned_integer: return integer_type(type, architecture);
    case TypeKind::floating:
      if (type.size != 4 && type.size != 8) return std::nullopt;
      return type.size == 4 ? float32 : float64;
    default: return std::nullopt;
  }
}

Widening widening_of(const Type& type) {
  if (type.size != 1 && type.size != 2) return {};
  return {static_cast<uint8_t>(type.size), type.kind == TypeKind::signed_integer};
}

}  // namespace

std::optional<Prototype> declared_prototype(const Type& result,
                                            const std::vector<Parameter>& parameters,
                                            Architecture architecture) {
  Prototype prototype{.result = argument_type(result, architecture),
                      .result_widening = widening_of(result)};
  if (result.kind != TypeKind::none && !prototype.result) return std::nullopt;
  for (const Parameter& parameter : parameters) {
    const auto type = argument_type(parameter.type, architecture);
    if (!type) return std::nullopt;
    prototype.parameters.push_back(*type);
  }
  return prototype;
}

}  // namespace ripwalk::abi
