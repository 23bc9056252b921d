// The bytes that the steps of one chunk have touched, with their latest values.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <vector>

#include "model/packed_steps.h"

namespace ripwalk::trace {

class ShadowPage {
 public:
  // Each byte has one for its state, so that a value of any size and alignment takes one test.
  static constexpr uint8_t known = 0x80;
  static constexpr uint8_t written = 0x40;
  // It is never known, so a value that runs into the next page isn't either.
  static constexpr size_t margin = 64;

  template <size_t size>
  [[gnu::always_inline]] bool knows(size_t offset) const {
    return (~word_at<size>(&states[offset]) & in_each<size>(known)) == 0;
  }
  template <size_t size>
  [[gnu::always_inline]] uint64_t load(size_t offset) const {
    return word_at<size>(&bytes[offset]);
  }
  template <size_t size>
  [[gnu::always_inline]] void store(size_t offset, uint64_t value) {
    constexpr uint64_t marks = in_each<size>(known | written);
    std::memcpy(&bytes[offset], &value, size);
    std::memcpy(&states[offset], &marks, size);
  }

  // Calls on_new(first, count) for each run of these bytes that wasn't known yet.
  void learn(size_t first, size_t count, const auto& on_new) {
    for (const size_t end = first + count; first < end; ++first) {
      const size_t start = first;
      while (first < end && states[first] == 0) states[first++] = known;
      if (first > start) on_new(start, first - start);
    }
  }
  void write(size_t offset, std::span<const uint8_t> values) {
    std::ranges::copy(values, &bytes[offset]);
    std::fill_n(&states[offset], values.size(), known | written);
  }

  [[gnu::always_inline]] AccessLabel label_at(size_t offset) const {
    return labels && labels->is_set[offset] ? labels->at[offset] : latest_label;
  }

  // For the addresses at which the latest label was wrong.
  struct Labels {
    std::array<bool, page_size> is_set{};
    std::array<AccessLabel, page_size> at;
  };

  AccessLabel latest_label{};
  std::unique_ptr<Labels> labels;
  bool was_corrected = false;
  alignas(64) std::array<uint8_t, page_size + margin> states{};
  std::array<uint8_t, page_size> bytes;  // only the known ones mean anything

 private:
  template <size_t size>
  static constexpr uint64_t in_each(uint8_t byte) {
    return byte * (~uint64_t{0} / 0xff >> (64 - 8 * size));
  }
  template <size_t size>
  [[gnu::always_inline]] static uint64_t word_at(const uint8_t* from) {
    uint64_t word = 0;
    std::memcpy(&word, from, size);
    return word;
  }
};

class ShadowMemory {
 public:
  struct Key {
    ProcessNumber process;
    uint64_t page;

    friend auto operator<=>(const Key&, const Key&) = default;
  };
  // What a step touched without showing its bytes.
  struct Unvalued {
    ProcessNumber process;
    AddressRange range;
    bool is_written;
  };
  using Pages = std::map<Key, std::unique_ptr<ShadowPage>>;

  // A chunk ends when its pages take this much room. A reader refuses one that takes twice that.
  static constexpr size_t usual_footprint = 64 << 20;

  // Null unless page_at() has given it lately.
  [[gnu::always_inline]] ShadowPage* recent_page_at(uint64_t address) const {
    const uint64_t number = address / page_size;
    const Recent& recent = recent_[number % recent_.size()];
    if (recent.number != number) return nullptr;
    if (!recent.page) __builtin_unreachable();
    return recent.page;
  }
  // A new page is guessed to be part of the stack if it lies near rsp.
  ShadowPage& page_at(uint64_t address, uint64_t rsp) {
    ShadowPage* const page = recent_page_at(address);
    return page ? *page : find(address / page_size, rsp);
  }
  void correct_label(ShadowPage& page, uint64_t offset, AccessLabel label);
  void add_unvalued(AddressRange range, bool is_written) {
    unvalued_.push_back({process_, range, is_written});
    grow_by(sizeof(Unvalued));
  }

  void switch_to(ProcessNumber process);
  void clear();

  const std::vector<Unvalued>& unvalued() const { return unvalued_; }
  const Pages& pages() const { return pages_; }
  size_t footprint() const { return footprint_; }

 private:
  struct Recent {
    uint64_t number = ~uint64_t{0};
    ShadowPage* page = nullptr;
  };

  ShadowPage& find(uint64_t number, uint64_t rsp);
  void grow_by(size_t bytes);

  std::array<Recent, 4096> recent_;
  ProcessNumber process_{};
  Pages pages_;
  std::vector<std::unique_ptr<ShadowPage>> spare_;
  std::vector<Unvalued> unvalued_;
  size_t footprint_ = 0;
};

}  // namespace ripwalk::trace
