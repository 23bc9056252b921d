// The bytes that a trace shows being written to files and streams, and whether it may lack some.
#pragma once

#include <map>
#include <set>

#include "analysis/diff/pairing/kernel_traffic.h"

namespace ripwalk::analysis::diff {

class WrittenStreams {
 public:
  struct Stream {
    ByteStream bytes;
    bool is_partial = false;  // the kernel took bytes that the trace lacks
  };
  using ByDescriptor = std::map<std::pair<ProcessNumber, uint64_t>, Stream>;

  void follow(ProcessNumber process, const Step& system_call);
  void follow(ProcessNumber process, const Syscall& syscall);
  void follow(const Folded& folded);
  void follow(const Function& traced);

  const ByDescriptor& streams() const { return streams_; }
  // The program's exit is in the trace, and with it the last flush.
  bool is_flushed() const { return is_flushed_; }
  // An exit handler may write, or a library's buffer may hold bytes that no argument shows.
  bool may_write_unseen_bytes() const {
    return !is_flushed_ && (has_exit_handlers_ || !unflushed_.empty());
  }
  // The code that fills such buffers was traced, so its steps show what they hold.
  bool traces_printing() const { return traces_printing_; }
  bool spawns() const { return spawns_; }

 private:
  void follow(ProcessNumber process, const Call& call,
              const std::vector<std::span<const uint8_t>>& reads);

  ByDescriptor streams_;
  std::set<uint64_t> unflushed_;  // the addresses of streams, and 0 for any
  uint64_t written_in_call_ = 0;  // since the last folded stretch ended
  bool is_flushed_ = false;
  bool traces_printing_ = false;
  bool spawns_ = false;
  bool has_exit_handlers_ = false;
};

// Its arguments and result don't show all that it was given.
bool may_read_unseen_data(const Folded& folded);

}  // namespace ripwalk::analysis::diff
