// What a file's dynamic segment tells the loader.
#pragma once

#include <map>

#include "symbols/elf/elf_file.h"

namespace ripwalk::symbols {

class DynamicTags {
 public:
  explicit DynamicTags(const ElfFile& file);

  // The value of a DT_ tag; 0 if the file lacks it.
  uint64_t operator[](uint64_t tag) const {
    const auto found = values_.find(tag);
    return found == values_.end() ? 0 : found->second;
  }

 private:
  std::map<uint64_t, uint64_t> values_;
};

}  // namespace ripwalk::symbols
