// The bytes of an address space that a trace has shown. All others are unknown.
#pragma once

#include <array>
#include <cstring>
#include <map>
#include <span>

#include "model/event.h"
#include "model/memory_reader.h"

namespace ripwalk::analysis {

// The range of `size` bytes at `start`, cut off at the end of the address space.
constexpr AddressRange range_at(Address start, uint64_t size) {
  return {start, start + size < start ? Address{~uint64_t{0}} : start + size};
}

class KnownMemory final : public MemoryReader {
 public:
  KnownMemory() = default;
  KnownMemory(const KnownMemory& other) { *this = other; }
  KnownMemory& operator=(const KnownMemory& other);
  ~KnownMemory() override = default;

  // Reads up to the first unknown byte.
  size_t read(Address address, std::span<uint8_t> into) const override;

  // The runs of known bytes in a range.
  std::vector<MemoryBlock> blocks_in(AddressRange range) const;

  void learn(Address address, std::span<const uint8_t> bytes);
  void learn(Address address, const Datum& value, uint32_t size) {
    const Recent& recent = recent_[slot_of(address.value / page_size)];
    const uint64_t offset = address.value % page_size;
    const bool at_hand =
        recent.number == address.value / page_size && recent.page && offset <= page_size - 8;
    if (at_hand && size == 8)
      recent.page->put(offset, value.word);
    else if (at_hand && size == 4)
      recent.page->put(offset, static_cast<uint32_t>(value.word));
    else
      learn(address, value.bytes(size));
  }

  void forget(AddressRange range);
  void forget_all();

  // False only if no byte of the range is known.
  bool may_know(AddressRange range) { return hull_.overlaps(range) && has_page_in(range); }

 private:
  static constexpr uint64_t page_size = 512;
  static constexpr uint64_t no_page = ~uint64_t{0};

  struct Page {
    std::array<uint8_t, page_size> bytes;
    std::array<uint8_t, page_size> known;  // a byte for each, so that marking is a plain store

    template <typename T>
    void put(uint64_t offset, T value) {
      std::memcpy(&bytes[offset], &value, sizeof value);
      std::memset(&known[offset], 1, sizeof value);
    }
  };

  // The answer to a recent look-up, which may be that there is no such page.
  struct Recent {
    uint64_t number = no_page;
    Page* page = nullptr;
  };

  static size_t slot_of(uint64_t number) { return number % recent_count; }
  Page* find(uint64_t number);
  Page& find_or_add(uint64_t number);
  bool has_page_in(AddressRange range);

  static constexpr size_t recent_count = 512;

  std::map<uint64_t, Page> pages_;
  std::array<Recent, recent_count> recent_;
  AddressRange hull_;  // holds all pages
};

}  // namespace ripwalk::analysis
