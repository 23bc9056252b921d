// What a trace has shown of a process: what is mapped where, and the contents of its memory.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "analysis/machine/image.h"
#include "analysis/machine/known_calls.h"
#include "analysis/machine/known_memory.h"
#include "analysis/machine/open_files.h"
#include "analysis/machine/pointee_table.h"
#include "model/event.h"
#include "model/interval_map.h"
#include "model/machine_stack.h"

namespace ripwalk::analysis {

enum class AddressKind : uint8_t { unknown, code, static_data, heap, stack, mapping };

// "ls" for "/bin/ls".
inline std::string_view file_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}
inline std::string_view file_name_of(const Module& module) { return file_name(module.path); }

struct ProcessState {
  ProcessNumber number{};
  Architecture architecture = Architecture::x86_64;
  std::vector<Module> modules;
  std::vector<Region> regions;
  RangeSet mappings;  // what mmap has made
  RangeSet shared;    // other processes can write here, so it is never known
  std::shared_ptr<Image> image = std::make_shared<Image>();  // shared with forked children
  std::shared_ptr<PointeeTable> types;                       // shared with all processes
  std::string program;
  std::vector<std::string> argv;
  OpenFiles files;
  KnownMemory memory;
  SuspendedStacks stacks;
  bool stepped = false;  // since the last time that it ran unseen

  const Module* executable() const;
  const Module* module_at(Address address) const;
  // The narrowest, since the arguments lie on a stack and a stack may lie in a mapping.
  const Region* region_at(Address address) const;
  const Function* function_at(Address address) const { return image->function_at(address); }
  const Global* global_at(Address address) const { return image->global_at(address); }
  AddressKind kind_of(Address address) const;
  bool may_be_heap(Address address) const {
    const AddressKind kind = kind_of(address);
    return address.value >= page_size && kind != AddressKind::stack && kind != AddressKind::code &&
           kind != AddressKind::static_data;
  }
  // With a `loc` from the functions and modules, and no `src`.
  Frame frame_at(Address rip) const;

  void apply(const Module& module);
  void apply(const Region& region);
  // Follows changes of the address space, and forgets what the call may have changed unlisted.
  void apply(const Call& system_call);
};

}  // namespace ripwalk::analysis
