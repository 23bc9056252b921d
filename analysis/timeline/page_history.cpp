#include "analysis/timeline/page_history.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <ranges>

#include "model/interval_map.h"

namespace ripwalk::analysis {
namespace {

// Those of the bytes that the mask has a bit for.
uint64_t bits_of(uint8_t mask) {
  uint64_t bits = 0;
  for (int byte = 0; byte < 8; ++byte) bits |= (mask >> byte & 1 ? uint64_t{0xff} : 0) << 8 * byte;
  return bits;
}

}  // namespace

void PageHistory::for_each_word(AddressRange range, const auto& visit) const {
  range = intersection(range, range_at(start_, page_size));
  for (Address at = range.start; at < range.end;) {
    const uint64_t offset = at.value % word_size;
    const uint64_t count = std::min(word_size - offset, range.end - at);
    visit((at - start_) / word_size, at - offset,
          static_cast<uint8_t>(((1U << count) - 1) << offset));
    at = at + count;
  }
}

void PageHistory::scan(size_t word, IndexSpan items, Direction direction, const auto& visit) const {
  if (items.empty()) return;
  const std::span entries(std::ranges::lower_bound(words_[word], items.first, {}, &Entry::index),
                          std::ranges::lower_bound(words_[word], items.end, {}, &Entry::index));
  for (size_t i = 0; i < entries.size(); ++i)
    if (visit(entries[direction == Direction::forward ? i : entries.size() - 1 - i])) return;
}

void PageHistory::add(const MemoryEffect& effect) {
  for_each_word(effect.range, [&](size_t word, Address address, uint8_t mask) {
    const auto forgets = [](const Entry& entry) {
      return entry.kind == MemoryEffect::other && entry.state_after == Byte::unknown;
    };
    Entry entry{effect.index, mask, effect.kind, effect.before.state, effect.after.state, {}, {}};
    std::vector<Entry>& entries = words_[word];
    // Each folded call forgets all of the stack below it. The first and the last of a row will do.
    if (forgets(entry) && entries.size() >= 2 &&
        std::ranges::all_of(std::span(entries).last(2),
                            [&](const Entry& old) { return forgets(old) && old.mask == mask; })) {
      entries.back() = entry;
      return;
    }
    const int first = std::countr_zero(mask);
    const uint64_t offset = address + first - effect.range.start;
    if (effect.before.bytes)
      std::memcpy(&entry.before[first], effect.before.bytes + offset, std::popcount(mask));
    if (effect.after.bytes)
      std::memcpy(&entry.after[first], effect.after.bytes + offset, std::popcount(mask));
    entries.push_back(entry);
    ++size_;
  });
}

void PageHistory::settle(Address start, std::span<Byte> bytes, uint32_t index,
                         Direction direction) const {
  const bool looks_ahead = direction == Direction::forward;
  const IndexSpan items = looks_ahead ? IndexSpan{index, UINT32_MAX} : IndexSpan{0, index};
  for_each_word(range_at(start, bytes.size()), [&](size_t word, Address address, uint8_t open) {
    scan(word, items, direction, [&](const Entry& entry) {
      const Byte::State state = looks_ahead ? entry.state_before : entry.state_after;
      if (state == Byte::open) return false;
      for (uint8_t rest = open & entry.mask; rest; rest &= rest - 1) {
        const int at = std::countr_zero(rest);
        Byte& byte = bytes[address + at - start];
        if (byte.state == Byte::open)
          byte = {state, (looks_ahead ? entry.before : entry.after)[at]};
      }
      open &= ~entry.mask;
      return open == 0;
    });
  });
}

std::optional<PageHistory::Hit> PageHistory::find(AddressRange range, uint8_t kinds,
                                                  IndexSpan items, Direction direction) const {
  std::optional<Hit> nearest;
  for_each_word(range, [&](size_t word, Address address, uint8_t mask) {
    scan(word, items, direction, [&](const Entry& entry) {
      if (!(entry.kind & kinds) || !(entry.mask & mask)) return false;
      const uint64_t changed =
          std::bit_cast<uint64_t>(entry.before) ^ std::bit_cast<uint64_t>(entry.after);
      if (kinds == MemoryEffect::write && entry.state_before == Byte::known &&
          entry.state_after == Byte::known && !(changed & bits_of(mask)))
        return false;
      nearest = {entry.index, address + std::countr_zero<uint8_t>(entry.mask & mask)};
      if (direction == Direction::forward)
        items.end = entry.index;
      else
        items.first = entry.index + 1;
      return true;
    });
  });
  return nearest;
}

}  // namespace ripwalk::analysis
