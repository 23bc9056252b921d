// The file that a module was loaded from, as a debugger of a finished run needs it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/address.h"

namespace ripwalk::symbols {

class ElfFile;

class ModuleFile {
 public:
  // Null unless it is a regular file in the ELF format.
  static std::unique_ptr<ModuleFile> open(const std::string& path);
  explicit ModuleFile(std::unique_ptr<ElfFile> file);
  ~ModuleFile();

  int descriptor() const;
  std::string build_id() const;
  ElfAddress entry() const;
  ElfAddress dynamic_section() const;  // 0 if it has none

  struct Table {
    ElfAddress address;
    uint64_t entry_size = 0;
    uint64_t count = 0;
  };
  Table program_headers() const;

  // For an executable: how far below the thread pointer its thread-local variables start.
  uint64_t thread_local_distance() const;
  std::optional<ElfAddress> exported(std::string_view name) const;
  // Up to `size` bytes of a segment that isn't writable.
  std::vector<uint8_t> read_constant(ElfAddress address, size_t size) const;

 private:
  std::unique_ptr<ElfFile> file_;
};

}  // namespace ripwalk::symbols
