#include "analysis/machine/known_calls.h"

#include "analysis/machine/known_memory.h"
#include "analysis/words.h"

namespace ripwalk::analysis {

std::optional<Copy> copy_made_by(const Call& call) {
  std::string_view name = call.name;
  // __memcpy_chk, __memmove_avx_unaligned_erms
  if (name.starts_with("__")) name = name.substr(2, name.find('_', 2) - 2);
  if (call.args.size() < 3 || !is_any(name, {"memcpy", "memmove", "mempcpy"})) return std::nullopt;
  return Copy{range_at({argument(call, 1)}, argument(call, 2)), {argument(call, 0)}};
}

}  // namespace ripwalk::analysis
