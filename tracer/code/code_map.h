// A process's mappings, and the files among them that hold code.
#pragma once

#include <vector>

#include "attach/process_memory.h"
#include "model/memory_reader.h"
#include "symbols/address_space.h"
#include "symbols/library.h"

namespace ripwalk::tracer {

// It is up to date for code and for the files' own ranges; other mappings come and go unseen.
class CodeMap {
 public:
  struct Change {
    std::vector<const symbols::LoadedFile*> added;
    std::vector<const symbols::LoadedFile*> removed;
  };

  CodeMap(symbols::Library& library, symbols::DebugInfoUse use) : library_(&library), names_(use) {}

  Change refresh(pid_t tid, const attach::ProcessMemory& memory);
  // Whether a change to this range calls for a refresh.
  bool concerns(AddressRange range) const;

  const std::vector<attach::Mapping>& mappings() const { return mappings_; }
  const attach::Mapping* mapping_at(Address address) const;
  // The [vvar] pages, which the vDSO reads. Their values are left out: the kernel changes them at
  // any moment, and most kernels let no tracer read them.
  AddressRange kernel_data() const { return kernel_data_; }
  symbols::AddressSpace& names() { return names_; }
  const symbols::AddressSpace& names() const { return names_; }

 private:
  struct Loaded {
    attach::Mapping mapping;
    const symbols::LoadedFile* file;  // null if it is no ELF file
  };

  const symbols::LoadedFile* load(pid_t tid, const attach::Mapping& mapping,
                                  const MemoryReader& memory) const;

  symbols::Library* library_;
  symbols::AddressSpace names_;
  std::vector<attach::Mapping> mappings_;
  std::vector<Loaded> code_;
  AddressRange kernel_data_;
};

}  // namespace ripwalk::tracer
