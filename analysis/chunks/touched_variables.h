// The variables that the steps of a chunk access, each as 16 bits of its name's hash.
#pragma once

#include <set>
#include <string_view>

#include "model/program.h"
#include "trace/rip/bytes.h"

namespace ripwalk::analysis {

class TouchedVariables {
 public:
  void add(const Name& name) { hashes_.insert(hash_of(name.text)); }
  // A member or an element counts as its whole variable.
  bool may_have(std::string_view name) const { return hashes_.contains(hash_of(name)); }

  void write(trace::ByteWriter& out) const;
  void read(trace::ByteReader& in);

 private:
  static uint16_t hash_of(std::string_view name);

  std::set<uint16_t> hashes_;
};

}  // namespace ripwalk::analysis
