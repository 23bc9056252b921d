#include "analysis/origins/blame.h"

#include <algorithm>

#include "analysis/machine/number_in.h"

namespace ripwalk::analysis {

const Link* blamed_link(const Explanation& crash) {
  // An address is a pointer plus an offset. If the pointer is further off, the offset is to blame.
  constexpr uint64_t longest_offset = 1 << 20;
  const uint64_t bad = number_in(crash.subject.value);
  const auto is_store = [](const Link& link) {
    return link.site && !link.made.place.memory.empty();
  };
  const auto stores_base = [&](const Link& link) {
    return is_store(link) && link.made.value.size() == crash.subject.value.size() &&
           bad - number_in(link.made.value) + longest_offset < 2 * longest_offset;
  };
  const auto stores_number = [&](const Link& link) {
    return is_store(link) && !(link.made.type && link.made.type->kind == TypeKind::pointer);
  };

  const std::vector<Link>& links = crash.chain.links;
  auto found = std::ranges::find_if(links, stores_base);
  if (found == links.end()) found = std::ranges::find_if(links, stores_number);
  if (found == links.end()) found = std::ranges::find_if(links, &Link::is_in_trace);
  return found == links.end() || !found->site ? nullptr : &*found;
}

}  // namespace ripwalk::analysis
