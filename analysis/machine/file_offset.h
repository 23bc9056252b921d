// Code without names goes by its offset in the file.
#pragma once

#include <fmt/format.h>

#include <cstdlib>
#include <string>

#include "model/site.h"

namespace ripwalk::analysis {

// "module+0xN" for an address in the same file as `site`. Empty unless the site's loc has that
// form.
inline std::string file_offset_loc(const Site& site, Address address) {
  const std::string_view module = function_of(site.loc);
  if (site.function || module.size() == site.loc.size()) return {};
  const uint64_t offset = std::strtoull(&site.loc[module.size() + 1], nullptr, 16);
  return fmt::format("{}+{:#x}", module, offset + (address - site.rip));
}

}  // namespace ripwalk::analysis
