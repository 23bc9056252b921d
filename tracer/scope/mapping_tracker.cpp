#include "tracer/scope/mapping_tracker.h"

#include <sys/mman.h>

#include <algorithm>
#include <utility>

namespace ripwalk::tracer {
namespace {

AddressRange pages(uint64_t start, uint64_t size) {
  return {{start}, {start + std::min(round_up_to_pages(size), ~start)}};
}

void set_protection(attach::Mapping& mapping, uint64_t protection) {
  mapping.readable = protection & PROT_READ;
  mapping.writable = protection & PROT_WRITE;
  mapping.executable = protection & PROT_EXEC;
}

// A JIT may make a mapping for each function, so reading all of them after each call would take
// quadratic time. The next four follow one call instead, and give false if they can't.

// What was in the range is gone, or is no longer known.
bool clear(Process& process, AddressRange range) {
  const bool overlaps_file = process.code.overlaps_file(range);
  if (overlaps_file ||
      std::ranges::any_of(process.code.mappings().overlapping(range), &attach::Mapping::executable))
    process.forget_code(range);
  process.code.remove(range);
  return !overlaps_file;
}

bool follow_mmap(Process& process, const PendingCall& call, uint64_t start) {
  const auto& args = call.request.args;
  const AddressRange range = pages(start, args[1]);
  if (!clear(process, range)) return false;
  std::optional<attach::Mapping> mapping =
      args[3] & MAP_ANONYMOUS
          ? attach::Mapping{}
          : attach::mapping_of_descriptor(process.live_tid(), static_cast<int>(args[4]));
  if (!mapping) return !(args[2] & PROT_EXEC);
  mapping->range = range;
  mapping->shared = args[3] & MAP_SHARED;
  mapping->offset = args[5] * (call.name() == "mmap2" ? page_size : 1);
  set_protection(*mapping, args[2]);
  return process.code.add(process.live_tid(), process.memory, std::move(*mapping));
}

bool follow_mprotect(Process& process, AddressRange range, uint64_t protection) {
  std::vector<attach::Mapping> parts;
  for (const attach::Mapping& old : process.code.mappings().overlapping(range))
    parts.push_back(old.part(intersection(range, old.range)));
  if (!clear(process, range)) return false;
  uint64_t known = 0;
  for (attach::Mapping& part : parts) {
    known += part.range.size();
    set_protection(part, protection);
    if (!process.code.add(process.live_tid(), process.memory, std::move(part))) return false;
  }
  return known == range.size() || !(protection & PROT_EXEC);
}

bool follow_call(Process& process, const PendingCall& call, std::optional<uint64_t> result) {
  const auto& args = call.request.args;
  const std::string& name = call.name();
  const bool is_mprotect = name.ends_with("mprotect");
  if (is_mprotect && !(args[2] & PROT_GROWSDOWN)) {
    // One that fails at a hole in its range has changed the pages before the hole.
    const AddressRange range = pages(args[0], args[1]);
    return result ? follow_mprotect(process, range, args[2]) : clear(process, range);
  }
  if (!result) return true;
  if (name == "munmap") return clear(process, pages(args[0], args[1]));
  if (name == (call.request.abi == Architecture::x86_64 ? "mmap" : "mmap2"))
    return follow_mmap(process, call, *result);
  if (name == "mremap") {
    const attach::Mapping* const old = process.code.mappings().at({args[0]});
    const bool is_of_file = old && old->inode;
    const bool is_source_plain = clear(process, pages(args[0], args[1]));
    return clear(process, pages(*result, args[2])) && is_source_plain && !is_of_file;
  }
  // The arguments of the others, such as shmdt, don't say what has changed.
  process.forget_all_code();
  return false;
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
  if (!process.executable && !change.added.empty()) process.find_executable(process.code.names());
  if (change.has_new_alias) process.forget_all_code();
  if (!change.removed.empty() || !change.added.empty()) update_places(process);
}

void MappingTracker::update_places(Process& process) {
  for (const AddressRange range : process.places.update(process.code.names(), process.memory))
    process.forget_code(range);
}

void MappingTracker::follow(Process& process, const PendingCall& call,
                            std::optional<uint64_t> result) {
  if (process.busy_threads == 0) process.has_unreported_mappings = true;
  if (!follow_call(process, call, result)) refresh(process);
}

AddressRange MappingTracker::follow_break(Process& process, Address new_break) {
  const Address end{round_up_to_pages(new_break.value)};
  const attach::Mapping* const last = process.code.mappings().at(end);
  const Address old_end = std::exchange(process.heap_end, end)
                              .value_or(last && last->path == "[heap]" ? last->range.end : end);
  if (end < old_end) clear(process, {end, old_end});
  if (end > old_end)
    process.code.add(
        process.live_tid(), process.memory,
        {.range = {old_end, end}, .readable = true, .writable = true, .path = "[heap]"});
  return {std::min(old_end, end), end};
}

}  // namespace ripwalk::tracer
