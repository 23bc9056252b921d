// The types that a trace's pointers lead to.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/program.h"

namespace ripwalk::analysis {

class PointeeTable {
 public:
  // They must outlive this.
  void add(const std::vector<Pointee>& pointees) {
    for (const Pointee& pointee : pointees) {
      if (!by_id_.try_emplace(pointee.id, &pointee.type).second) continue;
      // A unit that only declares a type has its bare name, which serves while one type has it.
      const std::string_view name = std::string_view(pointee.id).substr(0, pointee.id.rfind('#'));
      if (const auto [entry, is_new] = by_id_.try_emplace(name, &pointee.type); !is_new)
        entry->second = nullptr;
    }
  }

  // Null unless it is a pointer to a type of known size.
  const Type* pointee_of(const Type& pointer) const {
    const auto found = pointer.pointee.empty() ? by_id_.end() : by_id_.find(pointer.pointee);
    return found != by_id_.end() && found->second && found->second->size > 0 ? found->second
                                                                             : nullptr;
  }

 private:
  std::unordered_map<std::string_view, const Type*> by_id_;
};

}  // namespace ripwalk::analysis
