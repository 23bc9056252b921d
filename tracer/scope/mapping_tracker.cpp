#include "tracer/scope/mapping_tracker.h"

#include <sys/mman.h>
#include <sys/shm.h>

namespace ripwalk::tracer {
namespace {

struct Effect {
  std::array<AddressRange, 2> ranges{};
  bool may_add_code = false;
};

Effect effect_of(const PendingCall& call, uint64_t result) {
  const auto& args = call.request.args;
  const std::string& name = call.name();
  const auto pages = [](uint64_t start, uint64_t size) {
    return AddressRange{{start}, {start + round_up_to_pages(size)}};
  };
  if (name == "mremap") return {{pages(args[0], args[1]), pages(result, args[2])}};
  if (name == "shmat") return {.may_add_code = (args[2] & SHM_EXEC) != 0};
  if (name == "shmdt") return {{pages(args[0], 1)}};
  // Writing to /proc/self/mem changes even read-only code, and the offset is then the address.
  if (name == "pwrite64") return {{AddressRange{{args[3]}, {args[3] + result}}}};
  const bool is_mmap = name.starts_with("mmap");
  const bool has_protection = is_mmap || name.ends_with("mprotect");
  return {{pages(is_mmap ? result : args[0], args[1])}, has_protection && (args[2] & PROT_EXEC)};
}

}  // namespace

void MappingTracker::refresh(Process& process) {
  const CodeMap::Change change = process.code.refresh(process.live_tid(), process.memory);
  const auto report = [&](const symbols::LoadedFile& file, bool unmapped) {
    Module module = file.module();
    module.process = process.number;
    module.unmapped = unmapped;
    if (!emitter_.ending()) emitter_.emit(module);
    process.forget_code(module.range);
  };
  for (const symbols::LoadedFile* file : change.removed) report(*file, true);
  for (const symbols::LoadedFile* file : change.added) report(*file, false);
  if (!change.removed.empty() || !change.added.empty()) update_places(process);
}

void MappingTracker::update_places(Process& process) {
  for (const AddressRange range : process.places.update(process.code.names(), process.memory))
    process.forget_code(range);
}

void MappingTracker::follow(Process& process, const PendingCall& call, uint64_t result) {
  if (process.busy_threads == 0) process.has_unreported_mappings = true;
  const Effect effect = effect_of(call, result);
  bool is_stale = effect.may_add_code;
  for (const AddressRange range : effect.ranges) {
    if (!effect.may_add_code && !process.code.concerns(range)) continue;
    process.forget_code(range);
    is_stale = true;
  }
  if (is_stale) refresh(process);
}

}  // namespace ripwalk::tracer
