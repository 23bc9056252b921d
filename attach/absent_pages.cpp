#include "attach/absent_pages.h"

#include <fcntl.h>
#include <sys/vfs.h>

#include <algorithm>
#include <future>
#include <thread>

#include "attach/proc_file.h"

namespace ripwalk::attach {
namespace {

Address next_page(Address address) { return address + (page_size - address.value % page_size); }

}  // namespace

void AbsentPages::note_mapping(pid_t tid, const Mapping& mapping) {
  of_files_.remove(mapping.range);
  of_servers_.remove(mapping.range);
  if (mapping.inode == 0) return;
  // Shared memory has an inode too, and userfaultfd can serve it.
  if (!mapping.shared) of_files_.add(mapping.range);
  const auto [known, is_new] = is_remote_.try_emplace(mapping.device);
  if (is_new) known->second = is_remote_device(tid, mapping.device);
  if (!known->second) return;
  open_page_map(tid);
  of_servers_.add(mapping.range);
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
    if (!of_files_.overlaps({at, at + 1}) && !is_present(at)) return at - range.start;
  return range.size();
}

bool AbsentPages::needs_server(AddressRange range) const {
  if (!of_servers_.overlaps(range)) return false;
  for (Address at = range.start; range.contains(at); at = next_page(at))
    if (!is_present(at)) return true;
  return false;
}

// Only a fatal signal ends a wait for the server, so a thread that can be left behind asks it.
template <typename Request>
auto AbsentPages::ask_server(Request request) const -> std::optional<decltype(request())> {
  if (awaits_answer()) std::this_thread::sleep_for(patience_);
  if (awaits_answer()) return std::nullopt;
  is_unanswered_ = std::make_shared<std::atomic<bool>>(true);
  std::packaged_task<decltype(request())()> asking(
      [request = std::move(request), is_unanswered = is_unanswered_] {
        auto answer = request();
        *is_unanswered = false;
        return answer;
      });
  auto answer = asking.get_future();
  std::thread(std::move(asking)).detach();
  if (answer.wait_for(patience_) == std::future_status::ready) return answer.get();
  // A server that has failed to answer once will do so again.
  patience_ = std::chrono::milliseconds(2);
  return std::nullopt;
}

size_t AbsentPages::read_from_server(const Descriptor& memory, Address address,
                                     std::span<uint8_t> into) const {
  const auto answer = ask_server(
      [file = Descriptor(fcntl(memory.get(), F_DUPFD_CLOEXEC, 0)), address, size = into.size()] {
        std::vector<uint8_t> bytes(size);
        bytes.resize(std::max<ssize_t>(0, pread(file.get(), bytes.data(), size, address.value)));
        return bytes;
      });
  return answer ? std::ranges::copy(*answer, into.begin()).out - into.begin() : 0;
}

bool AbsentPages::can_open(pid_t tid, const Mapping& mapping) const {
  // Unlike stat, statfs is never answered from a cache.
  const auto ask_for_sizes = [path = proc_path(tid, "root") + mapping.path] {
    struct statfs sizes{};
    return statfs(path.c_str(), &sizes);
  };
  return !of_servers_.overlaps(mapping.range) || ask_server(ask_for_sizes).has_value();
}

}  // namespace ripwalk::attach
