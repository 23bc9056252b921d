#include "attach/absent_pages.h"

#include <fcntl.h>

#include <algorithm>
#include <future>
#include <thread>

#include "attach/proc_file.h"

namespace ripwalk::attach {
namespace {

void remove(std::map<Address, Address>& ranges, AddressRange range) {
  for (auto old = ranges.upper_bound(range.start);
       old != ranges.end() && old->second < range.end;) {
    if (old->second < range.start) ranges[range.start] = old->second;
    if (old->first > range.end)
      old++->second = range.end;
    else
      old = ranges.erase(old);
  }
}

bool overlaps(const std::map<Address, Address>& ranges, AddressRange range) {
  const auto first = ranges.upper_bound(range.start);
  return first != ranges.end() && first->second < range.end;
}

Address next_page(Address address) { return address + (page_size - address.value % page_size); }

}  // namespace

void AbsentPages::note_mapping(pid_t tid, const Mapping& mapping) {
  remove(of_files_, mapping.range);
  remove(of_servers_, mapping.range);
  if (mapping.inode == 0) return;
  // Shared memory has an inode too, and userfaultfd can serve it.
  if (!mapping.shared) of_files_[mapping.range.end] = mapping.range.start;
  const auto [known, is_new] = is_remote_.try_emplace(mapping.device);
  if (is_new) known->second = is_remote_device(tid, mapping.device);
  if (!known->second) return;
  open_page_map(tid);
  of_servers_[mapping.range.end] = mapping.range.start;
}

void AbsentPages::note_userfaultfd(pid_t tid) {
  has_userfaultfd_ = true;
  open_page_map(tid);
}

void AbsentPages::open_page_map(pid_t tid) {
  if (!page_map_) page_map_ = open_thread_file(tid, "pagemap", O_RDONLY);
}

// The page map has a word for each page. Its top bits say that the page is present, or swapped out.
bool AbsentPages::is_present(Address address) const {
  uint64_t entry = 0;
  const auto offset = static_cast<off_t>(address.value / page_size * sizeof entry);
  return pread(page_map_.get(), &entry, sizeof entry, offset) <= 0 || entry >> 62;
}

uint64_t AbsentPages::harmless_size(AddressRange range) const {
  for (Address at = range.start; has_userfaultfd_ && range.contains(at); at = next_page(at))
    if (!overlaps(of_files_, {at, at + 1}) && !is_present(at)) return at - range.start;
  return range.size();
}

bool AbsentPages::needs_server(AddressRange range) const {
  if (!overlaps(of_servers_, range)) return false;
  for (Address at = range.start; range.contains(at); at = next_page(at))
    if (!is_present(at)) return true;
  return false;
}

size_t AbsentPages::read_from_server(const Descriptor& memory, Address address,
                                     std::span<uint8_t> into) const {
  std::packaged_task<std::vector<uint8_t>()> reading(
      [file = Descriptor(fcntl(memory.get(), F_DUPFD_CLOEXEC, 0)), address, size = into.size()] {
        std::vector<uint8_t> bytes(size);
        bytes.resize(std::max<ssize_t>(0, pread(file.get(), bytes.data(), size, address.value)));
        return bytes;
      });
  std::future<std::vector<uint8_t>> bytes = reading.get_future();
  std::thread(std::move(reading)).detach();
  if (bytes.wait_for(patience_) == std::future_status::ready)
    return std::ranges::copy(bytes.get(), into.begin()).out - into.begin();
  // A server that has failed to answer once will do so again.
  patience_ = std::chrono::milliseconds(2);
  return 0;
}

}  // namespace ripwalk::attach
