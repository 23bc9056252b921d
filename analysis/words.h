// Tests a name against a short list.
#pragma once

#include <algorithm>
#include <string_view>

namespace ripwalk::analysis {

inline bool is_any(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace ripwalk::analysis
