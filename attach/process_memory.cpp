#include "attach/process_memory.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

namespace ripwalk::attach {

ProcessMemory::ProcessMemory(pid_t tid)
    : file_(open(fmt::format("/proc/{}/mem", tid).c_str(), O_RDWR | O_CLOEXEC)),
      maps_(open_maps(tid)) {}

// The file that was opened first goes blank when its thread ends, and another can't be opened once
// the program is non-dumpable.
std::vector<Mapping> ProcessMemory::mappings(pid_t tid) const {
  std::vector<Mapping> found = mappings_in(maps_);
  return found.empty() ? mappings_of(tid) : found;
}

size_t ProcessMemory::read(Address address, std::span<uint8_t> into) const {
  if (remote_.may_block({address, address + into.size()})) [[unlikely]]
    return remote_.read(file_, address, into);
  return std::max<ssize_t>(0, pread(file_.get(), into.data(), into.size(), address.value));
}

bool ProcessMemory::write(Address address, std::span<const uint8_t> bytes) const {
  return pwrite(file_.get(), bytes.data(), bytes.size(), address.value) == std::ssize(bytes);
}

}  // namespace ripwalk::attach
