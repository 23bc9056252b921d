// Finds what lies at an ELF address, among ranges that may nest.
#pragma once

#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

#include "model/address.h"

namespace ripwalk::symbols {

// The half-open range [start, end).
struct ElfRange {
  ElfAddress start;
  ElfAddress end;

  bool empty() const { return end <= start; }
  uint64_t size() const { return end - start; }
  bool contains(ElfAddress address) const { return start <= address && address < end; }
  ElfRange within(ElfRange other) const {
    return {std::max(start, other.start), std::min(end, other.end)};
  }
};

template <typename T>
class RangeIndex {
 public:
  struct Entry {
    ElfRange range;
    T value;
  };

  RangeIndex() = default;
  // Where ranges overlap the inner one counts, and of equal ranges the later.
  explicit RangeIndex(const std::vector<Entry>& entries) {
    std::vector<const Entry*> sorted;
    for (const Entry& entry : entries)
      if (!entry.range.empty()) sorted.push_back(&entry);
    std::ranges::sort(sorted, [](const Entry* a, const Entry* b) {
      return std::tie(a->range.start, b->range.end, a) < std::tie(b->range.start, a->range.end, b);
    });
    std::vector<const Entry*> open;
    ElfAddress done;
    const auto fill_to = [&](ElfAddress limit) {
      while (!open.empty() && done < limit) {
        const ElfAddress end = std::min(open.back()->range.end, limit);
        if (done < end) pieces_.push_back({{done, end}, open.back()->value});
        done = std::max(done, end);
        if (open.back()->range.end <= limit) open.pop_back();
      }
      done = limit;
    };
    for (const Entry* const entry : sorted) {
      fill_to(entry->range.start);
      open.push_back(entry);
    }
    fill_to(top);
  }

  const T* find(ElfAddress address) const {
    const auto piece = first_ending_after(address);
    return piece != pieces_.end() && piece->range.contains(address) ? &piece->value : nullptr;
  }

  // The addresses around this one for which find() gives the same.
  ElfRange span_at(ElfAddress address) const {
    const auto piece = first_ending_after(address);
    if (piece != pieces_.end() && piece->range.contains(address)) return piece->range;
    return {piece == pieces_.begin() ? ElfAddress{} : std::prev(piece)->range.end,
            piece == pieces_.end() ? top : piece->range.start};
  }

  std::span<const Entry> pieces() const { return pieces_; }  // sorted and disjoint

 private:
  static constexpr ElfAddress top{~uint64_t{0}};

  auto first_ending_after(ElfAddress address) const {
    return std::partition_point(pieces_.begin(), pieces_.end(),
                                [&](const Entry& piece) { return piece.range.end <= address; });
  }

  std::vector<Entry> pieces_;
};

}  // namespace ripwalk::symbols
