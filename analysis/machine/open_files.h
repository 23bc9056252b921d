// Which file each descriptor of a process stands for, and how far into it the process has come.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/call.h"

namespace ripwalk::analysis {

struct FileSpot {
  std::string path;  // as it was opened; empty for standard input
  std::optional<uint64_t> offset;
};

class OpenFiles {
 public:
  // For a process that has read nothing yet.
  void begin() { by_descriptor_ = {{0, {"", 0}}}; }
  // It has a file that others read too, or that it may have closed.
  void forget_offsets();
  void keep_standard_input();

  void apply(const Call& system_call);

  // Where the first byte comes from that a read or an mmap gives. It has yet to be applied.
  std::optional<FileSpot> source_of(const Call& system_call) const;

  // For saving and restoring it.
  void for_each_field(const auto& visit) { visit(by_descriptor_); }

 private:
  std::map<uint32_t, FileSpot> by_descriptor_;
};

}  // namespace ripwalk::analysis
