#include "attach/remote_pages.h"

#include <fcntl.h>

#include <algorithm>
#include <future>
#include <thread>

#include "attach/proc_file.h"

namespace ripwalk::attach {

void RemotePages::note_mapping(pid_t tid, const Mapping& mapping) {
  if (mapping.inode == 0) return;
  const auto [known, is_new] = is_remote_.try_emplace(mapping.device);
  if (is_new) known->second = is_remote_device(tid, mapping.device);
  if (!known->second) return;
  if (!page_map_)
    page_map_ = Descriptor(open(proc_path(tid, "pagemap").c_str(), O_RDONLY | O_CLOEXEC));
  // A range stays after it is unmapped, which only makes reads there slower.
  AddressRange whole = mapping.range;
  for (auto old = ranges_.lower_bound(whole.start);
       old != ranges_.end() && old->second <= whole.end; old = ranges_.erase(old))
    whole = {std::min(whole.start, old->second), std::max(whole.end, old->first)};
  ranges_[whole.end] = whole.start;
}

bool RemotePages::has_absent_page(AddressRange range) const {
  const auto remote = ranges_.upper_bound(range.start);
  if (remote == ranges_.end() || remote->second >= range.end) return false;
  // The page map has a word for each page, whose top bit says that the page is present.
  for (uint64_t page = range.start.value / page_size; page * page_size < range.end.value; ++page) {
    uint64_t entry = 0;
    if (pread(page_map_.get(), &entry, sizeof entry, page * sizeof entry) <= 0 || !(entry >> 63))
      return true;
  }
  return false;
}

size_t RemotePages::read(const Descriptor& memory, Address address, std::span<uint8_t> into) const {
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
