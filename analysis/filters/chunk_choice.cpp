#include "analysis/filters/chunk_choice.h"

#include <algorithm>

#include "analysis/chunks/chunk_index.h"

namespace ripwalk::analysis {

namespace {

bool may_touch(trace::RipReader& store, size_t chunk, const ChunkChanges& changes,
               const Selection& selection, StepMatcher& matcher) {
  if (!selection.asks_for_touches()) return true;
  if (std::ranges::any_of(selection.variables, [&](const std::string& name) {
        return changes.variables.may_have(name);
      }))
    return true;
  RangeSet chosen;
  for (const AddressRange range : selection.addresses) chosen.add(range);
  if (chosen.range_count() > 0 && std::ranges::any_of(changes.memory, [&](const auto& entry) {
        return !ChunkIndex(store)
                    .affected(chunk, changes, {entry.first, chosen}, Effect::touch)
                    .empty();
      }))
    return true;
  return !selection.registers.empty() &&
         (changes.has_state_or_fold ||
          std::ranges::any_of(store.sites_of(chunk), [&](const Site* site) {
            return matcher.touches_chosen_register(*site);
          }));
}

}  // namespace

bool can_matter(trace::RipReader& store, size_t chunk, const ChunkChanges& changes,
                const Selection& selection, StepMatcher& matcher) {
  // The last steps lead to the end, which every excerpt shows.
  if (chunk >= store.chunk_of(UINT64_MAX)) return true;
  // Reading can go on only at a checkpoint.
  if (!store.chunks()[chunk + 1].is_a_start()) return true;
  const trace::ChunkHeader& header = store.chunks()[chunk];
  const bool is_too_early = header.end_step() < selection.first;
  if (is_too_early && selection.functions.empty()) return false;

  // A process that ends is shown as it was then.
  if (changes.has_exit || changes.has_crash) return true;
  if (selection.thread && !changes.threads.contains(*selection.thread)) return false;
  if (selection.functions.empty()) return may_touch(store, chunk, changes, selection, matcher);
  // A folded call or a State can name a function too.
  return changes.has_state_or_fold ||
         std::ranges::any_of(store.sites_of(chunk), [&](const Site* site) {
           return matcher.is_in_chosen_function(*site);
         });
}

}  // namespace ripwalk::analysis
