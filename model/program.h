// What debug information says about a program: types, variables, functions and source lines.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/address.h"
#include "model/registers.h"

namespace ripwalk {

enum class TypeKind : uint8_t {
  unknown,
  none,  // void
  signed_integer,
  unsigned_integer,
  boolean,
  character,
  floating,
  pointer,
  array,
  structure,
};

struct Field;

struct Type {
  std::string name;
  TypeKind kind = TypeKind::unknown;
  uint64_t size = 0;
  // A structure's members, or an array's one nameless element. Empty past a few levels of nesting.
  std::vector<Field> fields;
};

struct Field {
  std::string name;
  uint64_t offset = 0;
  Type type;
};

// The CFA (canonical frame address) is the value that rsp had before the call.
enum class FrameBase : uint8_t { cfa, rbp, rsp };

// A local or parameter that lives in the stack frame.
struct Variable {
  std::string name;
  Type type;
  FrameBase base = FrameBase::cfa;
  int64_t offset = 0;
  // It is there while rip, as an offset in the function, is in [live_from, live_to).
  uint64_t live_from = 0;
  uint64_t live_to = 0;
};

// Where an argument is at the function's first instruction; neither place if that isn't known.
struct Parameter {
  std::string name;
  Type type;
  std::optional<Register> reg;
  std::optional<int64_t> cfa_offset;
};

struct Function {
  std::string name;    // as in `loc`
  std::string module;  // the file's base name
  AddressRange range;
  std::string src;  // where it is defined; empty without debug information, like the rest
  Type result;
  std::vector<Parameter> parameters;
  std::vector<Variable> variables;
};

struct Global {
  std::string name;
  Address address;
  Type type;  // only its size is known without debug information
};

struct SourceLine {
  std::string src;  // "file:line"
  std::string text;
};

// A variable's name, held once. Ids are dense within a trace, for tables of cached text.
struct Name {
  uint32_t id = 0;
  std::string text;
};

}  // namespace ripwalk
