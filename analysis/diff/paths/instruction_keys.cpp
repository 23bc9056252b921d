#include "analysis/diff/paths/instruction_keys.h"

#include <fmt/format.h>

#include "analysis/machine/process_state.h"
#include "x86/operands.h"

namespace ripwalk::analysis::diff {

InstructionKeys::InstructionKeys(const Both<Header>& headers)
    : programs_{std::string(file_name(headers[0].program)),
                std::string(file_name(headers[1].program))},
      same_build_(headers[0].build_id == headers[1].build_id) {}

// The offset in the page tells apart functions of one name, and is all there is for generated
// code. The bytes are left out, since they may hold addresses.
InstructionKey InstructionKeys::add(size_t side, const Site& site) {
  std::string_view loc = site.loc;
  if (function_of(loc) == programs_[side]) loc.remove_prefix(programs_[side].size());
  const auto outline = x86::outline(site.bytes.span(), site.architecture);
  const uint64_t page_offset = same_build_ || loc.empty() ? site.rip.value % page_size : 0;
  const std::string name =
      fmt::format("{} {:x} {}", outline ? outline->mnemonic : "", page_offset, loc);
  std::vector<InstructionKey>& known = by_site_[side];
  if (site.id >= known.size()) known.resize(site.id + 1, none);
  return known[site.id] = by_name_.try_emplace(name, by_name_.size()).first->second;
}

}  // namespace ripwalk::analysis::diff
