// Emits the memory that no step need have touched: what a process has when its tracing begins, and
// what it maps later. Each piece says what memory is now, so it follows the events that make a
// reader forget that memory.
#pragma once

#include <map>
#include <optional>

#include "model/interval_map.h"
#include "tracer/options.h"
#include "tracer/process.h"
#include "tracer/record/emitter.h"
#include "tracer/thread.h"

namespace ripwalk::tracer {

class MemoryImager {
 public:
  MemoryImager(const TraceOptions& options, Emitter& emitter);

  // The process is new to the tracer, or has made an exec.
  void begin(const Process& process);
  void inherit(const Process& child, const Process& parent);
  // These two come after the events of the system call. It has no result if it failed, and has
  // changed the `unlisted` memory without saying how.
  void follow_call(const Thread& thread, const PendingCall& call, std::optional<uint64_t> result,
                   std::span<const AddressRange> unlisted);
  void follow_zeros(const Thread& thread, AddressRange range);
  // Reads what is due. All that the process has done so far must have been recorded.
  void catch_up(const Thread& thread) {
    if (!due_.empty()) [[unlikely]]
      read_due(thread);
  }

 private:
  struct Due {
    RangeSet ranges;
    bool is_first = false;
    bool is_again = false;  // some of it is read again
    bool is_all_again = false;
    bool is_loading = false;  // the loader maps a whole library, and then maps over it
  };

  bool follows_changes(const Thread& thread) const;
  bool is_wanted(const Process& process, const attach::Mapping& mapping) const;
  std::vector<attach::Mapping> wanted_parts(const Thread& thread, const Due& due);
  void read_due(const Thread& thread);
  void read_mapping(const Process& process, const attach::Mapping& mapping,
                    const Descriptor& page_map);
  void read_bytes(const Process& process, AddressRange range);

  Emitter& emitter_;
  uint64_t limit_;
  uint64_t left_ = limit_;
  // Under --function, other threads may run unseen at any time.
  bool sees_all_writes_;
  std::map<ProcessNumber, Due> due_;
};

}  // namespace ripwalk::tracer
