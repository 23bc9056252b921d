// Which part of a run is traced.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ripwalk {

struct Scope {
  enum class Reach : uint8_t {
    executable,  // calls out of the executable are folded
    libraries,
    all,  // and from the first instruction to the last
  };

  Reach reach = Reach::executable;
  std::vector<std::string> functions;
  std::string from;
  std::string to;
  std::vector<std::string> skip;
  uint64_t max_steps = 0;  // 0 for no limit, like the next two
  double duration = 0;
  uint64_t last = 0;
  bool follow_forks = false;
  bool one_thread = false;  // attach --thread

  friend bool operator==(const Scope&, const Scope&) = default;
};

}  // namespace ripwalk
