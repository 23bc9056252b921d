// Reading a page that isn't in a process's memory yet makes the kernel fetch it. This is for the
// two cases in which that does harm.
#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <memory>
#include <span>

#include "attach/mappings.h"
#include "model/interval_map.h"

namespace ripwalk::attach {

class AbsentPages {
 public:
  void note_mapping(pid_t tid, const Mapping& mapping);

  // Fetching an anonymous page fills it with zeros. If the program then hands it to userfaultfd, it
  // never gets the fault that it expects (hazards/sleep_fault).
  void note_userfaultfd(pid_t tid);
  bool has_userfaultfd() const { return has_userfaultfd_; }
  // How much of the range comes before the first such page.
  uint64_t harmless_size(AddressRange range) const;

  // With FUSE or NFS a server provides the page. It may be down, or may be a thread that ripwalk
  // has stopped (hazards/sleep_fuse).
  bool needs_server(AddressRange range) const;
  // It reads nothing if the server takes too long. `memory` is /proc/PID/mem.
  size_t read_from_server(const Descriptor& memory, Address address, std::span<uint8_t> into) const;
  // Whether a request that took too long is still waiting. No other is made meanwhile.
  bool awaits_answer() const { return is_unanswered_ && *is_unanswered_; }
  // False if the mapped file has a server that doesn't answer, so that opening it would block. A
  // server that is being traced never does (hazards/sleep_fuse).
  bool can_open(pid_t tid, const Mapping& mapping) const;

 private:
  template <typename Request>
  auto ask_server(Request request) const -> std::optional<decltype(request())>;
  void open_page_map(pid_t tid);
  bool is_present(Address address) const;

  std::map<dev_t, bool> is_remote_;
  // A range stays in these two until another is mapped over it.
  RangeSet of_files_;
  RangeSet of_servers_;
  bool has_userfaultfd_ = false;
  Descriptor page_map_;
  mutable std::shared_ptr<std::atomic<bool>> is_unanswered_;
  mutable std::chrono::milliseconds patience_{1000};
};

}  // namespace ripwalk::attach
