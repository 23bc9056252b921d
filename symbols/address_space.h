// The files that one process has mapped. A copy, as for a fork, costs a pointer a file.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "symbols/loaded_file.h"

namespace ripwalk::symbols {

// Where DWARF is read. The C library's alone takes longer to unpack than a short trace to run.
enum class DebugInfoUse : uint8_t { executable, everywhere };

class AddressSpace {
 public:
  explicit AddressSpace(DebugInfoUse use = DebugInfoUse::everywhere) : use_(use) {}

  // False if it was there already. Files that it overlaps are dropped.
  bool add(const LoadedFile& file);
  void remove(const LoadedFile& file);
  std::span<const LoadedFile* const> files() const { return files_; }  // by address
  const LoadedFile* file_at(Address address) const;

  // Adds a file whose DWARF is read under DebugInfoUse::executable too: the executable itself, or
  // a library that is being traced.
  void use_debug_info(const LoadedFile& file);
  Detail detail(const LoadedFile& file) const;

  // As in LoadedFile; empty outside all files.
  const Routine* routine_at(Address address) const;
  std::string name_at(Address address) const;
  CodeLocation describe(Address address) const;
  GlobalSpan global_at(Address address, Address user) const;

 private:
  DebugInfoUse use_;
  std::vector<const LoadedFile*> files_;
  std::vector<const LoadedFile*> detailed_;
};

}  // namespace ripwalk::symbols
