// What a chunk of a .rip file does besides its steps' own accesses.
#pragma once

#include <map>
#include <set>

#include "model/interval_map.h"
#include "trace/rip/bytes.h"

namespace ripwalk::analysis {

struct ChunkChanges {
  std::set<ThreadNumber> threads;            // that do anything in it
  std::map<ProcessNumber, RangeSet> memory;  // that its other events show, change or make unknown
  std::map<ProcessNumber, ProcessNumber> children;  // that are forked in it, and their parents
  bool has_crash = false;

  void write(trace::ByteWriter& out) const;
  static ChunkChanges read(std::string_view bytes);
};

}  // namespace ripwalk::analysis
