// The variables that the steps of a chunk access, each as 16 bits of its name's hash.
#pragma once

#include <array>
#include <set>
#include <string_view>

#include "model/program.h"
#include "trace/rip/bytes.h"

namespace ripwalk::analysis {

class TouchedVariables {
 public:
  // It takes null for an access without a name.
  void add(const Name* name) {
    const Name*& recent =
        recent_[reinterpret_cast<uintptr_t>(name) / alignof(Name) % recent_.size()];
    if (recent != name) [[unlikely]]
      add_new(recent = name);
  }
  // A member or an element counts as its whole variable.
  bool may_have(std::string_view name) const { return hashes_.contains(hash_of(name)); }

  void write(trace::ByteWriter& out) const;
  void read(trace::ByteReader& in);

 private:
  static uint16_t hash_of(std::string_view name);
  void add_new(const Name* name);

  std::array<const Name*, 1024> recent_{};
  std::vector<bool> added_;  // by id
  std::set<uint16_t> hashes_;
};

}  // namespace ripwalk::analysis
