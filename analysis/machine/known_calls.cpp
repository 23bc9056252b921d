#include "analysis/machine/known_calls.h"

#include "abi/call_traits.h"
#include "analysis/machine/known_memory.h"

namespace ripwalk::analysis {

std::optional<Copy> copy_made_by(const Call& call) {
  if (call.args.size() < 3 || !abi::traits_of(call.name).has(abi::CallTraits::copies))
    return std::nullopt;
  return Copy{range_at({argument(call, 1)}, argument(call, 2)), {argument(call, 0)}};
}

}  // namespace ripwalk::analysis
