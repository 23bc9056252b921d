// All that one chunk does to one page of memory, in order, and what that tells of its bytes.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "analysis/timeline/time.h"

namespace ripwalk::analysis {

// What is found out about a byte of memory.
struct Byte {
  enum State : uint8_t {
    open,  // nothing yet
    known,
    unknown,  // it has changed unseen
  };

  State state = open;
  uint8_t value = 0;
};

// What an item does to a range of memory.
struct MemoryEffect {
  enum Kind : uint8_t { read = 1, write = 2, other = 4 };

  struct Contents {
    Byte::State state = Byte::unknown;
    const uint8_t* bytes = nullptr;  // known ones without these are zeros
  };

  uint32_t index = 0;
  ProcessNumber process{};
  AddressRange range;
  Kind kind = other;
  Contents before;
  Contents after;
};

class PageHistory {
 public:
  explicit PageHistory(Address start) : start_(start) {}

  // In the order of their items. It takes the part that lies in the page.
  void add(const MemoryEffect& effect);
  size_t size() const { return size_; }

  // Settles the open ones of the bytes at `start` as they are before an item, as far as the items
  // in one direction tell.
  void settle(Address start, std::span<Byte> bytes, uint32_t index, Direction direction) const;

  struct Hit {
    uint32_t index;
    Address address;
  };
  // The first or the last item that has one of these kinds of effect on the range. Where only
  // writes are asked for, those that are known to change nothing don't count.
  std::optional<Hit> find(AddressRange range, uint8_t kinds, IndexSpan items,
                          Direction direction) const;

 private:
  static constexpr size_t word_size = sizeof(uint64_t);

  // An effect on an aligned word.
  struct Entry {
    uint32_t index;
    uint8_t mask;  // a bit for each byte
    MemoryEffect::Kind kind;
    Byte::State state_before;
    Byte::State state_after;
    std::array<uint8_t, word_size> before;
    std::array<uint8_t, word_size> after;
  };

  // Calls visit(word's number, its address, mask) for each word that the range has a part of.
  void for_each_word(AddressRange range, const auto& visit) const;
  // Calls visit(entry) in that order, until it gives true.
  void scan(size_t word, IndexSpan items, Direction direction, const auto& visit) const;

  Address start_;
  std::array<std::vector<Entry>, page_size / word_size> words_;
  size_t size_ = 0;
};

}  // namespace ripwalk::analysis
