// A process's mappings, and the files among them that hold code.
#pragma once

#include <set>
#include <vector>

#include "attach/mappings.h"
#include "attach/process_memory.h"
#include "model/interval_map.h"
#include "model/memory_reader.h"
#include "symbols/address_space.h"
#include "symbols/binary_cache.h"

namespace ripwalk::tracer {

// It is up to date for code and for the files' own ranges. Other mappings may be missing, such as
// the part by which the stack has grown.
class CodeMap {
 public:
  struct Change {
    std::vector<const symbols::LoadedFile*> added;
    std::vector<const symbols::LoadedFile*> removed;
    bool has_new_alias = false;  // an ELF file has got a shared mapping
  };

  // `entry` is the executable's entry point.
  CodeMap(symbols::BinaryCache& binaries, symbols::DebugInfoUse use, Address entry = {})
      : binaries_(&binaries), entry_(entry), names_(use) {}

  // Reads all the mappings again, which takes time in proportion to their number.
  Change refresh(pid_t tid, attach::ProcessMemory& memory);
  // Follows one change without that. False if it concerns an ELF file, and so takes a refresh.
  bool add(pid_t tid, attach::ProcessMemory& memory, attach::Mapping mapping);
  void remove(AddressRange range) { mappings_.erase(range); }

  const IntervalMap<attach::Mapping>& mappings() const { return mappings_; }
  bool overlaps_file(AddressRange range) const;
  // Whether a store instruction can change it, directly or through another mapping of its file.
  bool is_changeable(const attach::Mapping& mapping) const;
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
                                  const attach::ProcessMemory& memory) const;
  const symbols::LoadedFile* load_original(pid_t tid, const attach::Mapping& copy,
                                           const attach::ProcessMemory& memory) const;

  symbols::BinaryCache* binaries_;
  Address entry_;
  symbols::AddressSpace names_;
  IntervalMap<attach::Mapping> mappings_;
  std::vector<Loaded> code_;  // the executable mappings as of the last refresh
  std::set<uint64_t> elf_inodes_;
  std::set<uint64_t> shared_inodes_;
  AddressRange kernel_data_;
};

}  // namespace ripwalk::tracer
