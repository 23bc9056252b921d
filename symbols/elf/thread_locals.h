// An executable's thread-local variables. Unlike a library's, they lie at fixed distances below the
// thread pointer (variant II in "ELF Handling For Thread-Local Storage").
#pragma once

#include "symbols/elf/elf_file.h"

namespace ripwalk::symbols {

// With its padding, so this is also how far below the thread pointer it starts.
uint64_t thread_local_block_size(const ElfFile& file);

class ThreadLocals {
 public:
  struct Variable {
    std::string_view symbol;
    uint64_t distance = 0;  // of its start, below the thread pointer
    uint64_t size = 0;
  };

  // `file` has the executable's symbol table, so it may be its debug file.
  explicit ThreadLocals(const ElfFile& file);

  const Variable* find(uint64_t distance) const {
    return variables_.find({block_size_ - distance});
  }

 private:
  uint64_t block_size_ = 0;
  RangeIndex<Variable> variables_;  // by their offset in the block
};

}  // namespace ripwalk::symbols
