// The bytes that the steps of one chunk have touched, with their latest values.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "model/address.h"

namespace ripwalk::trace {

// Twice the number of a variable's name, and 1 for the stack.
using Label = uint32_t;

// A bit for each byte of a page.
struct PageBits : std::array<uint8_t, page_size / 8> {
  // Calls on_new(first, count) for each run of these bytes whose bits were clear.
  void set(size_t first, size_t count, const auto& on_new) {
    for (const size_t end = first + count; first < end;) {
      const size_t word_start = first / 8 * 8;
      const size_t next = std::min(end, word_start + 8);
      const uint32_t bits = ((1U << (next - first)) - 1) << first % 8;
      for (uint32_t fresh = bits & ~(*this)[first / 8]; fresh;) {
        const int start = std::countr_zero(fresh);
        const int length = std::countr_one(fresh >> start);
        on_new(word_start + start, length);
        fresh &= ~0U << (start + length);
      }
      (*this)[first / 8] |= bits;
      first = next;
    }
  }
  void set(size_t first, size_t count) {
    set(first, count, [](size_t, size_t) {});
  }
};

struct ShadowPage {
  uint8_t* bytes() { return reinterpret_cast<uint8_t*>(words.data()); }

  Label label_at(uint64_t offset) const {
    return exceptions && (*exceptions)[offset] ? (*exceptions)[offset] - 1 : latest_label;
  }

  PageBits known{};
  PageBits written{};
  Label latest_label = 0;
  bool was_corrected = false;
  // One more than the label, for the addresses at which the latest one was wrong.
  std::unique_ptr<std::array<Label, page_size>> exceptions;
  std::array<uint64_t, page_size / 8> words;  // only the known bytes mean anything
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

  // A new page is guessed to be part of the stack if it lies near rsp.
  [[gnu::always_inline]] ShadowPage& page_at(uint64_t address, uint64_t rsp) {
    const uint64_t number = address / page_size;
    const Recent& recent = recent_[number % recent_.size()];
    return recent.number == number ? *recent.page : find(number, rsp);
  }
  void correct_label(ShadowPage& page, uint64_t offset, Label label);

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
