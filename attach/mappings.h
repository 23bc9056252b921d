// A process's memory mappings, as /proc shows them.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "model/address.h"
#include "model/descriptor.h"

namespace ripwalk::attach {

struct Mapping {
  AddressRange range;
  bool readable = false;
  bool writable = false;
  bool executable = false;
  bool shared = false;
  uint64_t offset = 0;
  dev_t device = 0;
  uint64_t inode = 0;
  std::string path;  // or a name such as "[stack]"; empty if anonymous

  Mapping part(AddressRange piece) const {
    Mapping part = *this;
    part.offset += piece.start - range.start;
    part.range = piece;
    return part;
  }
};

std::vector<Mapping> mappings_of(pid_t tid);
// The same in two parts. The kernel checks the right to read only when the file is opened.
Descriptor open_maps(pid_t tid);
std::vector<Mapping> mappings_in(const Descriptor& maps);

// The device, inode and path that a mapping of this descriptor has.
std::optional<Mapping> mapping_of_descriptor(pid_t tid, int descriptor);

// The very file that is mapped, even if it was deleted or replaced since.
Descriptor open_mapped_file(pid_t tid, const Mapping& mapping);
Descriptor open_executable(pid_t tid);

// Whether a server provides the device's files, as with FUSE and NFS.
bool is_remote_device(pid_t tid, dev_t device);

}  // namespace ripwalk::attach
