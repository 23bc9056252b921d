// Reads pages that a server has yet to provide, as with FUSE or NFS, without waiting for ever.
#pragma once

#include <chrono>
#include <map>
#include <span>
#include <vector>

#include "attach/mappings.h"

namespace ripwalk::attach {

// The server may be down, or may be a thread that ripwalk has stopped (hazards/sleep_fuse). Only a
// fatal signal ends such a read, so a thread that can be left behind makes it.
class RemotePages {
 public:
  void note_mapping(pid_t tid, const Mapping& mapping);

  bool may_block(AddressRange range) const { return !ranges_.empty() && has_absent_page(range); }
  // `memory` is /proc/PID/mem. Reads nothing if the server takes too long.
  size_t read(const Descriptor& memory, Address address, std::span<uint8_t> into) const;

 private:
  bool has_absent_page(AddressRange range) const;

  std::map<dev_t, bool> is_remote_;
  std::map<Address, Address> ranges_;  // from the end to the start; they don't overlap
  Descriptor page_map_;
  mutable std::chrono::milliseconds patience_{1000};
};

}  // namespace ripwalk::attach
