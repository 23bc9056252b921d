#include "attach/process_memory.h"

#include <fcntl.h>

#include <algorithm>

#include "attach/descriptor_limit.h"
#include "attach/proc_file.h"

namespace ripwalk::attach {

ProcessMemory::ProcessMemory(pid_t tid)
    : tid_(tid),
      file_(open_thread_file(tid, "mem", O_RDWR)),
      maps_(open_maps(tid)),
      is_open_(file_) {
  if (!is_near_descriptor_limit(file_)) return;
  file_ = {};
  maps_ = {};
}

template <typename Use>
auto ProcessMemory::with_file(const Use& use) const {
  return file_ ? use(file_) : use(open_thread_file(tid_, "mem", O_RDWR));
}

// The file that was opened first goes blank when its thread ends, and another can't be opened once
// the program is non-dumpable.
std::vector<Mapping> ProcessMemory::mappings(pid_t tid) const {
  std::vector<Mapping> found = mappings_in(maps_);
  return found.empty() ? mappings_of(tid) : found;
}

size_t ProcessMemory::read(Address address, std::span<uint8_t> into) const {
  return read_ahead_of_program(address,
                               into.first(absent_.harmless_size({address, address + into.size()})));
}

size_t ProcessMemory::read_ahead_of_program(Address address, std::span<uint8_t> into) const {
  return with_file([&](const Descriptor& file) -> size_t {
    if (absent_.needs_server({address, address + into.size()})) [[unlikely]]
      return absent_.read_from_server(file, address, into);
    return std::max<ssize_t>(0, pread(file.get(), into.data(), into.size(), address.value));
  });
}

bool ProcessMemory::write(Address address, std::span<const uint8_t> bytes) const {
  return with_file([&](const Descriptor& file) {
    return pwrite(file.get(), bytes.data(), bytes.size(), address.value) == std::ssize(bytes);
  });
}

}  // namespace ripwalk::attach
