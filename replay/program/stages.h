// The files that a process has mapped, cut into stages. GDB is told of all files of a stage at
// once, so a stage ends at an exec, and where a library takes the place of another.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "replay/timeline_names.h"

namespace ripwalk::replay {

inline bool is_same(const Module& a, const Module& b) {
  return a.path == b.path && a.bias == b.bias && a.build_id == b.build_id;
}

// Its times are numbers of the Outline's events.
struct MappedModule {
  bool is_mapped_after(size_t events) const { return from < events && events <= until; }

  Module module;
  size_t from = 0;
  size_t until = SIZE_MAX;
};

struct Stage {
  // Null if the trace doesn't say.
  const MappedModule* executable() const;

  size_t first_event = 0;
  size_t execs = 0;  // so far
  Architecture architecture = Architecture::x86_64;
  std::string program;
  std::vector<MappedModule> modules;
};

// There is at least one. Throws an Error that says what would be valid if there is no such process.
std::vector<Stage> stages_of(const Outline& outline, ProcessNumber process);

}  // namespace ripwalk::replay
