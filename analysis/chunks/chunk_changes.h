// What a chunk of a .rip file does besides its steps' own accesses.
#pragma once

#include <map>
#include <set>

#include "model/interval_map.h"
#include "trace/rip/bytes.h"

namespace ripwalk::analysis {

struct ChunkChanges {
  struct Memory {
    RangeSet shown;      // that its other events give the values of, or name as written
    RangeSet forgotten;  // that becomes unknown
  };

  std::set<ThreadNumber> threads;                   // that do anything in it
  std::map<ProcessNumber, Memory> memory;           // for each of their processes
  std::map<ProcessNumber, ProcessNumber> children;  // that are forked in it, and their parents
  bool has_crash = false;

  void write(trace::ByteWriter& out) const;
  static ChunkChanges read(std::string_view bytes);
};

}  // namespace ripwalk::analysis
