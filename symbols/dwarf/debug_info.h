// A file's DWARF: which unit describes an address.
#pragma once

#include <deque>

#include "symbols/dwarf/unit.h"
#include "symbols/elf/elf_file.h"

namespace ripwalk::symbols {

class DebugInfo {
 public:
  // Reads and unpacks all debug sections. With none, or damaged ones, it has no units.
  // `root` leads to the file that dwz has made it share with others.
  DebugInfo(const ElfFile& file, const std::string& root);

  Dwarf* handle() const { return dwarf_.get(); }
  std::deque<Unit>& units() { return units_; }
  Unit* unit_at(ElfAddress code);
  // `user` is code that touches the variable.
  std::optional<Unit::StaticVariable> find_variable(ElfAddress address, std::string_view symbol,
                                                    ElfAddress user);

 private:
  using Handle = std::unique_ptr<Dwarf, int (*)(Dwarf*)>;

  static Handle open(const ElfFile* file);
  void open_shared(const ElfFile& file, const std::string& root);

  std::unique_ptr<ElfFile> shared_file_;
  Handle shared_{nullptr, dwarf_end};
  Handle dwarf_;
  MappedFiles mapped_files_;
  std::deque<Unit> units_;
  RangeIndex<Unit*> code_;
  uint64_t size_ = 0;
};

}  // namespace ripwalk::symbols
