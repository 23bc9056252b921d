// From what users type to addresses in one file.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "symbols/loaded_file.h"

namespace ripwalk::symbols {

struct FunctionMatch {
  Address entry;  // for an IFUNC, that of its resolver, which returns the implementation
  std::string name;
  bool exact = false;  // no namespace or class was left out
  bool is_ifunc = false;
  std::vector<Address> ifunc_slots;  // hold the resolver's choice once this file is relocated
};

// By plain, qualified or mangled name, with or without parameters and template arguments. Aliases
// and clones (f.isra.0) count; PLT stubs and .cold and .part pieces don't. Reads no DWARF.
std::vector<FunctionMatch> find_functions(const LoadedFile& file, std::string_view name);

// Whether a --skip pattern means this function or PLT stub: as a shell glob on its qualified name,
// which has parameters only if the pattern has, or as a name that find_functions would take.
bool matches_glob(const LoadedFile& file, const Routine& routine, const std::string& glob);

// A LOC of --from and --to.
struct Location {
  enum class Kind : uint8_t { function, line, address };

  Kind kind = Kind::function;
  std::string name;     // of the function (or module, as in `loc`), or the source file
  uint64_t number = 0;  // the offset, line or address
};
// Takes "f", "f+0x4", "f + 4", "file.c:12", "file.c:12:5", "0x401106" and gdb's "*0x401106".
// Anything else is a function's name.
Location parse_location(std::string_view text);
// The addresses in this file. A line reads the DWARF: it is matched by the end of its path, moves
// on to the next line with code, and gives its first instruction in each function that has it.
// An IFUNC gives its resolver; see find_functions.
std::vector<Address> find_location(const LoadedFile& file, const Location& location);

// Whether the DWARF has a function of this name inlined into others.
bool is_inlined(const LoadedFile& file, std::string_view name);
// Up to three function names that `name` may be a slip for, nearest first.
std::vector<std::string> near_names(std::span<const LoadedFile* const> files,
                                    std::string_view name);

// Go's main.main, the symbol main, or what a stripped program's start-up code passes to libc.
std::optional<Address> find_main(const LoadedFile& file);

}  // namespace ripwalk::symbols
