// The bytes of an address space that a trace has shown. All others are unknown.
#pragma once

#include <array>
#include <cstring>
#include <span>

#include "model/event.h"
#include "model/interval_map.h"
#include "model/memory_reader.h"
#include "model/sparse_pages.h"

namespace ripwalk::analysis {

class KnownMemory final : public MemoryReader {
 public:
  // Reads up to the first unknown byte.
  size_t read(Address address, std::span<uint8_t> into) const override;

  // The runs of known bytes in a range.
  std::vector<MemoryBlock> blocks_in(AddressRange range) const;

  void learn(Address address, std::span<const uint8_t> bytes);
  void learn(Address address, const Datum& value, uint32_t size) {
    const uint64_t offset = offset_in_page(address);
    Page* const page = offset <= page_span - 8 ? pages_.find(address) : nullptr;
    if (page && size == 8)
      page->put(offset, value.word);
    else if (page && size == 4)
      page->put(offset, static_cast<uint32_t>(value.word));
    else
      learn(address, value.bytes(size));
  }

  void forget(AddressRange range);
  void forget_all();
  // From now on, what is forgotten is added to `journal`, unless that is null.
  void note_forgotten_in(RangeSet* journal) { journal_ = journal; }

  // False only if no byte of the range is known.
  bool may_know(AddressRange range) const { return hull_.overlaps(range) && pages_.any_in(range); }

 private:
  struct Page {
    std::array<uint8_t, page_span> bytes;
    std::array<uint8_t, page_span> known;  // a byte for each, so that marking is a plain store

    template <typename T>
    void put(uint64_t offset, T value) {
      std::memcpy(&bytes[offset], &value, sizeof value);
      std::memset(&known[offset], 1, sizeof value);
    }
    // How many bytes in a row are known, up to `most`.
    size_t known_from(uint64_t offset, size_t most) const {
      const void* const unknown = std::memchr(&known[offset], 0, most);
      return unknown ? static_cast<const uint8_t*>(unknown) - &known[offset] : most;
    }
  };
  using Pages = SparsePages<Page>;

  Page& find_or_add(Address address);

  Pages pages_;
  RangeSet* journal_ = nullptr;
  AddressRange hull_;  // holds all pages
};

}  // namespace ripwalk::analysis
