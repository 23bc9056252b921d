#include "replay/motion/trap_search.h"

#include <algorithm>

namespace ripwalk::replay {

static_assert(int{Watchpoint::read} == MemoryEffect::read &&
              int{Watchpoint::write} == MemoryEffect::write);

TrapSearch::TrapSearch(Timeline& timeline, Program& program, const Motion& motion,
                       const Traps& traps)
    : timeline_(timeline),
      program_(program),
      motion_(motion),
      traps_(traps),
      is_forward_(motion.direction == Direction::forward) {
  for (const auto& [breakpoint, conditions] : traps.breakpoints)
    offsets_[breakpoint.address.value % page_size] = true;
}

bool TrapSearch::has_breakpoint(Address rip) const {
  if (!offsets_[rip.value % page_size]) return false;
  const auto found = traps_.breakpoints.lower_bound({rip});
  return found != traps_.breakpoints.end() && found->first.address == rip;
}

bool TrapSearch::runs_breakpoint(size_t chunk) {
  if (traps_.breakpoints.empty()) return false;
  trace::RipReader& store = timeline_.store();
  for (const uint32_t number : store.site_numbers_of(chunk)) {
    if (number < is_site_harmless_.size() && is_site_harmless_[number]) continue;
    if (has_breakpoint(store.guarded(chunk, [&] { return store.site(number).rip; }))) return true;
    is_site_harmless_.resize(std::max<size_t>(is_site_harmless_.size(), number + 1));
    is_site_harmless_[number] = true;
  }
  return false;
}

// The parts of it that the chunk may access so.
std::vector<AddressRange> TrapSearch::watched_in(size_t chunk, const Watchpoint& watchpoint) {
  const auto& memory = timeline_.summary(chunk).changes.memory;
  const auto changed = memory.find(timeline_.process());
  if (changed == memory.end()) return {};
  RangeSet wanted;
  wanted.add(watchpoint.range);
  const auto touch = watchpoint.kind == Watchpoint::write ? trace::Touch::write : trace::Touch::any;
  std::vector<AddressRange> parts = timeline_.touched(chunk, wanted, touch, timeline_.process());
  std::ranges::copy(changed->second.shown.parts_of(watchpoint.range), std::back_inserter(parts));
  return parts;
}

bool TrapSearch::may_stop_in(size_t chunk) {
  if (timeline_.is_decoded(chunk)) return true;
  timeline_.note_progress();
  if (std::ranges::any_of(std::span(program_.stages()).subspan(1), [&](const Stage& stage) {
        return timeline_.outline().chunk_of(stage.first_event) == chunk;
      }))
    return true;
  const analysis::ChunkChanges& changes = timeline_.summary(chunk).changes;
  if (motion_.alone ? !changes.threads.contains(*motion_.alone)
                    : !changes.memory.contains(timeline_.process()))
    return false;
  return changes.has_crash || (changes.signals & ~traps_.passed_signals) ||
         std::ranges::any_of(
             traps_.watchpoints,
             [&](const Watchpoint& one) { return !watched_in(chunk, one).empty(); }) ||
         runs_breakpoint(chunk);
}

std::optional<PageHistory::Hit> TrapSearch::find_access(DecodedChunk& chunk, IndexSpan items,
                                                        const Watchpoint& watchpoint) {
  std::optional<PageHistory::Hit> nearest;
  const auto look_at = [&](AddressRange range) {
    const PageHistory& history = chunk.history(timeline_.process(), range.start);
    for (IndexSpan rest = items; !rest.empty();) {
      const auto hit = history.find(range, watchpoint.kind, rest, motion_.direction);
      if (!hit) return;
      if (!motion_.alone || motion_.alone == chunk.run_at(hit->index).thread) {
        nearest = hit;
        items =
            is_forward_ ? IndexSpan{items.first, hit->index} : IndexSpan{hit->index + 1, items.end};
        return;
      }
      rest = is_forward_ ? IndexSpan{hit->index + 1, rest.end} : IndexSpan{rest.first, hit->index};
    }
  };
  for (const AddressRange part : watched_in(chunk.number(), watchpoint))
    for (Address at = part.start; at < part.end; at = at - at.value % page_size + page_size)
      look_at({at, part.end});
  return nearest;
}

std::optional<Stop> TrapSearch::find_access(DecodedChunk& chunk, IndexSpan items) {
  std::optional<Stop> stop;
  for (const Watchpoint& watchpoint : traps_.watchpoints) {
    const auto hit = find_access(chunk, items, watchpoint);
    if (!hit) continue;
    if (!stop || stop->cursor.time.index != hit->index)
      stop = {Stop::Reason::watchpoint,
              {{chunk.number(), hit->index}, *chunk.run_at(hit->index).thread}};
    stop->hits.push_back({watchpoint, hit->address});
    items = is_forward_ ? IndexSpan{items.first, hit->index + 1} : IndexSpan{hit->index, items.end};
  }
  return stop;
}

bool TrapSearch::breaks(const Run& run, uint32_t index, Address rip) {
  if (!has_breakpoint(rip)) [[likely]]
    return false;
  const Cursor cursor{{reached_.chunk, index}, *run.thread};
  for (auto entry = traps_.breakpoints.lower_bound({rip});
       entry != traps_.breakpoints.end() && entry->first.address == rip; ++entry) {
    if (entry->second.empty()) return true;
    reached_.index = index;
    timeline_.note_progress();
    const KnownRegisters registers = program_.registers_at(cursor);
    const Program::MemoryAt memory(program_, cursor);
    if (std::ranges::any_of(entry->second,
                            [&](const Condition& holds) { return holds(registers, memory); }))
      return true;
  }
  return false;
}

bool TrapSearch::starts_stage(const Run& run) const {
  return !run.event<MemoryImage>() && !motion_.stepping &&
         std::ranges::binary_search(std::span(program_.stages()).subspan(1), run.outlined, {},
                                    &Stage::first_event);
}

std::optional<uint32_t> TrapSearch::find_in(const Run& run, IndexSpan items) {
  reason_ = Stop::Reason::libraries;
  if (!run.thread) return starts_stage(run) ? std::optional(items.first) : std::nullopt;
  if (run.process != timeline_.process() || motion_.alone.value_or(*run.thread) != *run.thread)
    return std::nullopt;
  reason_ = Stop::Reason::breakpoint;
  if (const auto* signal = run.event<Signal>(); signal && traps_.stop_at(*signal)) {
    // An instruction that faults is no step, but a breakpoint on it comes before the fault.
    if (!is_forward_ || !signal->fault_address || !breaks(run, items.first, run.rip))
      reason_ = Stop::Reason::signal;
    return items.first;
  }
  if (!run.has_steps() || traps_.breakpoints.empty()) return std::nullopt;
  const std::vector<Address> rips = run.rips();
  for (uint32_t i = 0; i < items.end - items.first; ++i) {
    const uint32_t index = is_forward_ ? items.first + i : items.end - 1 - i;
    if (breaks(run, index, rips[index - run.items.first])) return index;
  }
  return std::nullopt;
}

std::optional<Stop> TrapSearch::find_in(DecodedChunk& chunk, IndexSpan items) {
  // An instruction is reached before it accesses memory.
  std::optional<Stop> access = find_access(chunk, items);
  if (access) (is_forward_ ? items.end : items.first) = access->cursor.time.index + 1;
  const auto index =
      Timeline::scan_runs(chunk, items, motion_.direction,
                          [&](const Run& run, IndexSpan part) { return find_in(run, part); });
  if (!index) return access;
  return Stop{reason_,
              {{chunk.number(), *index}, chunk.run_at(*index).thread.value_or(ThreadNumber{})}};
}

std::optional<Stop> TrapSearch::find(TimeSpan span) try {
  return Timeline::scan_chunks(span, motion_.direction, [&](size_t number) -> std::optional<Stop> {
    reached_ = is_forward_ ? std::max(span.first, Time{number, 0})
                           : std::min(span.end, Time{number, UINT32_MAX});
    if (!may_stop_in(number)) return std::nullopt;
    const std::shared_ptr<DecodedChunk> chunk = timeline_.chunk(number);
    return find_in(*chunk, chunk->part_of(span));
  });
} catch (const Interrupt&) {
  return Stop{Stop::Reason::interrupted, {reached_}};
}

}  // namespace ripwalk::replay
