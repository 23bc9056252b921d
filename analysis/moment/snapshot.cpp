#include "analysis/moment/snapshot.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/chunks/shortcut.h"
#include "analysis/moment/touch_watch.h"
#include "model/error.h"

namespace ripwalk::analysis {
namespace {

constexpr uint64_t usual_size = 64;
constexpr uint64_t largest_size = 1 << 20;

Place resolve(const std::string& text, const std::optional<Position>& position) {
  const std::optional<AddressRange> range = parse_range(text, usual_size);
  const std::optional<Place> place =
      range ? Place{.memory = *range} : find_variable(*position, text);
  if (!place)
    throw Error(
        fmt::format("'{}' is no variable at step {}; give an address such as 0x404028+16, or {}",
                    text, position->step, variable_examples(*position)));
  if (place->memory.size() > largest_size)
    throw Error(fmt::format("{} is more than 1 MiB; ask for a part of it, as {:#x}+256", text,
                            place->memory.start.value));
  return *place;
}

std::vector<Place> resolve_all(EventSource& source, const Moment& moment,
                               const std::vector<std::string>& texts) {
  Machine machine(Follow::no_memory);
  std::optional<Position> position;
  if (names_variables(texts)) {
    Shortcut way(source, machine, moment);
    position = replay(way, machine, moment);
    source.rewind();
  }
  std::vector<Place> places;
  places.reserve(texts.size());
  for (const std::string& text : texts) places.push_back(resolve(text, position));
  return places;
}

}  // namespace

bool names_variables(const std::vector<std::string>& memory) {
  return std::ranges::any_of(
      memory, [](const std::string& text) { return !parse_range(text, usual_size); });
}

Snapshot take_snapshot(EventSource& source, const Moment& moment,
                       const std::vector<std::string>& memory) {
  const std::vector<Place> places = resolve_all(source, moment, memory);
  std::vector<AddressRange> followed;
  std::vector<AddressRange> nameless;
  for (const Place& place : places) {
    followed.push_back(place.memory);
    if (place.name.empty()) nameless.push_back(place.memory);
  }
  Snapshot snapshot{.machine = Machine(Follow::stacks, followed), .memory = places};
  TouchWatch watch(nameless);
  Shortcut way(source, snapshot.machine, moment);
  snapshot.position = replay(way, snapshot.machine, moment, &watch);
  watch.require_touched(snapshot.position);
  forget_unfinished_folds(way, snapshot.machine, snapshot.position);
  return snapshot;
}

}  // namespace ripwalk::analysis
