// An ELF file that isn't running: what it is built for, and its code.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/address.h"

namespace ripwalk::symbols {

struct ElfIdentity {
  std::optional<Architecture> architecture;  // none if ripwalk can't trace it
  std::string machine;                       // "x86-64", "AArch64", for messages
};

// None if the file can't be read or isn't ELF.
std::optional<ElfIdentity> identify(const std::string& path);

struct CodeSection {
  std::string name;
  ElfAddress address;
  std::vector<uint8_t> bytes;
};

struct CodeFunction {
  std::string name;  // demangled; "module+0xN" in stripped code
  ElfAddress start;
  uint64_t size = 0;
};

struct ProgramCode {
  Architecture architecture = Architecture::x86_64;
  std::vector<CodeSection> sections;
  std::vector<CodeFunction> functions;  // sorted and disjoint
};

// Throws an Error for a file that is unreadable, not ELF, or for another architecture.
ProgramCode read_code(const std::string& path);

}  // namespace ripwalk::symbols
