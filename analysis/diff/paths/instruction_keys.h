// Gives the same instruction of the same function one number in both traces, wherever it is loaded.
#pragma once

#include <string>
#include <unordered_map>

#include "analysis/diff/report.h"

namespace ripwalk::analysis::diff {

// Dense, in order of first use.
using InstructionKey = uint32_t;

class InstructionKeys {
 public:
  explicit InstructionKeys(const Both<Header>& headers);

  InstructionKey of(size_t side, const Site& site) {
    const std::vector<InstructionKey>& known = by_site_[side];
    return site.id < known.size() && known[site.id] != none ? known[site.id] : add(side, site);
  }
  size_t count() const { return by_name_.size(); }

 private:
  static constexpr InstructionKey none = ~InstructionKey{0};

  InstructionKey add(size_t side, const Site& site);

  Both<std::string> programs_;
  bool same_build_;
  Both<std::vector<InstructionKey>> by_site_;
  std::unordered_map<std::string, InstructionKey> by_name_;
};

}  // namespace ripwalk::analysis::diff
