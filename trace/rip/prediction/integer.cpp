#include "trace/rip/prediction/integer.h"

#include "x86/locate.h"

namespace ripwalk::trace {

const std::array<uint32_t, 16> condition_tables = [] {
  std::array<uint32_t, 16> tables{};
  for (uint32_t condition = 0; condition < tables.size(); ++condition)
    for (uint32_t index = 0; index < 32; ++index) {
      const uint64_t flags = (index & 1) | (index & 2) << 1 | (index & 12) << 4 | (index & 16) << 7;
      tables[condition] |= uint32_t{x86::holds(x86::Condition(condition), flags)} << index;
    }
  return tables;
}();

}  // namespace ripwalk::trace
