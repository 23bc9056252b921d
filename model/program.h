// What debug information says about a program: types, variables, functions and source lines.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/address.h"
#include "model/allocator.h"
#include "model/frame.h"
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
  std::string pointee;  // a pointer's: the id of a Pointee; empty if it leads to void or to code
  int64_t first_index = 0;
  bool is_column_major = false;  // as in Fortran, whose last subscript chooses the element
};

struct Field {
  std::string name;
  uint64_t offset = 0;
  Type type;
};

// A type that pointers lead to. They name it by its id, since it may hold such pointers itself.
struct Pointee {
  std::string
      id;  // its name and "#" and a hash of its layout; a mere declaration has only the name
  Type type;
};

// Some bytes of a value, and where they are.
struct Storage {
  enum class Kind : uint8_t {
    optimised_out,
    unknown,  // the debug information says it in a way that no formula can
    reg,
    memory,  // at the address that the formula gives
    value,   // nowhere, but the formula gives it
  };

  Kind kind = Kind::optimised_out;
  uint64_t size = 0;
  Register reg = Register::rax;
  std::string formula;  // postfix, as in docs/format.md: "cfa -24 +"
};

// Some code of a function, as offsets from its start.
struct CodeSpan {
  uint64_t from = 0;
  uint64_t to = 0;

  bool contains(uint64_t offset) const { return from <= offset && offset < to; }
};

// A local or parameter that the optimiser may move about. Where it has no home, it is optimised
// out.
struct Local {
  struct Home {
    CodeSpan span;
    std::vector<Storage> pieces;  // in the order of the value's bytes
  };

  std::string name;
  Type type;
  bool is_parameter = false;
  std::vector<Home> homes;
};

// A function's body, a block in braces, or a copy of an inlined function.
struct LexicalBlock {
  bool contains(uint64_t offset) const {
    return std::ranges::any_of(spans, [&](CodeSpan span) { return span.contains(offset); });
  }

  std::vector<CodeSpan> spans;
  InlinedCall inlined;     // its function is empty unless this is such a copy
  bool is_system = false;  // that function is from a system header
  std::vector<Local> locals;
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

// Where an argument is at the function's first instruction. It has one of the three places, or
// none if that isn't known.
struct Parameter {
  std::string name;
  Type type;
  std::optional<Register> reg;
  std::optional<int64_t> cfa_offset;
  std::vector<Storage> pieces;
};

struct Function {
  std::string name;    // as in `loc`
  std::string module;  // the file's base name
  AddressRange range;
  std::string src;  // where it is defined; empty without debug information, like the rest
  Type result;
  std::vector<Parameter> parameters;
  std::vector<Variable> variables;
  // Outer ones come before those inside them. It has none if `variables` say all that there is.
  std::vector<LexicalBlock> blocks;
  std::vector<Storage> result_pieces;  // where a structure is when it returns one
  std::vector<Pointee> pointees;       // those that no earlier function or global has brought
  Allocator allocator = Allocator::none;
  bool is_system = false;  // it is from a system header or a system library
};

struct Global {
  std::string name;
  Address address;
  Type type;  // only its size is known without debug information
  std::vector<Pointee> pointees;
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
