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

// A structure counts as the words that it travels in. False unless they are all in registers.
bool add_structure(const Parameter& parameter, std::vector<ArgumentType>& into) {
  if (parameter.reg) into.push_back(is_vector(*parameter.reg) ? float64 : unknown);
  for (const Storage& piece : parameter.pieces) {
    if (piece.kind == Storage::Kind::reg) into.push_back(is_vector(piece.reg) ? float64 : unknown);
    if (piece.kind == Storage::Kind::memory) into.push_back(pointer);
  }
  return parameter.reg || !parameter.pieces.empty();
}

}  // namespace

std::optional<Prototype> declared_prototype(const Type& result,
                                            const std::vector<Parameter>& parameters,
                                            Architecture architecture,
                                            std::span<const Storage> result_pieces) {
  Prototype prototype{.result = argument_type(result, architecture),
                      .result_widening = widening_of(result)};
  if (result.kind == TypeKind::structure && result_pieces.size() == 1) {
    const bool is_in_memory = result_pieces[0].kind == Storage::Kind::memory;
    if (is_in_memory) prototype.parameters.push_back(pointer);
    if (is_in_memory || result_pieces[0].reg == Register::rax)
      prototype.result = is_in_memory ? pointer : unknown;
  }
  if (result.kind != TypeKind::none && !prototype.result) return std::nullopt;

  for (const Parameter& parameter : parameters) {
    if (const auto type = argument_type(parameter.type, architecture))
      prototype.parameters.push_back(*type);
    else if (parameter.type.kind != TypeKind::structure ||
             !add_structure(parameter, prototype.parameters))
      return std::nullopt;
  }
  return prototype;
}

}  // namespace ripwalk::abi
