#include "analysis/machine/known_memory.h"

#include <algorithm>

namespace ripwalk::analysis {

size_t KnownMemory::read(Address address, std::span<uint8_t> into) const {
  size_t done = 0;
  while (done < into.size()) {
    const Page* const page = pages_.find(address + done);
    if (!page) break;
    const uint64_t offset = offset_in_page(address + done);
    const size_t wanted = std::min<size_t>(into.size() - done, page_span - offset);
    const size_t known = page->known_from(offset, wanted);
    std::memcpy(&into[done], &page->bytes[offset], known);
    done += known;
    if (known < wanted) break;
  }
  return done;
}

std::vector<MemoryBlock> KnownMemory::blocks_in(AddressRange range) const {
  std::vector<MemoryBlock> blocks;
  pages_.for_each_in(range, [&](const Page& page, Pages::Part part) {
    for (uint64_t at = 0; at < part.size; ++at) {
      if (!page.known[part.offset + at]) continue;
      const Address start = part.start + at;
      if (blocks.empty() || blocks.back().address + blocks.back().bytes.size() != start)
        blocks.push_back({start});
      const auto run =
          std::span(page.bytes)
              .subspan(part.offset + at, page.known_from(part.offset + at, part.size - at));
      blocks.back().bytes.insert(blocks.back().bytes.end(), run.begin(), run.end());
      at += run.size();
    }
  });
  return blocks;
}

void KnownMemory::learn(Address address, std::span<const uint8_t> bytes) {
  while (!bytes.empty()) {
    Page& page = find_or_add(address);
    const uint64_t offset = offset_in_page(address);
    const size_t count = std::min<size_t>(bytes.size(), page_span - offset);
    std::memcpy(&page.bytes[offset], bytes.data(), count);
    std::memset(&page.known[offset], 1, count);
    address = address + count;
    bytes = bytes.subspan(count);
  }
}

void KnownMemory::forget(AddressRange range) {
  if (journal_) journal_->add(range);
  if (!hull_.overlaps(range)) return;
  pages_.erase_within(range);
  pages_.for_each_in(range, [](Page& page, Pages::Part part) {
    std::memset(&page.known[part.offset], 0, part.size);
  });
}

void KnownMemory::forget_all() {
  if (journal_) journal_->add(whole_address_space);
  pages_.clear();
  hull_ = {};
}

KnownMemory::Page& KnownMemory::find_or_add(Address address) {
  if (Page* const page = pages_.find(address)) return *page;
  const AddressRange range = range_at(address - offset_in_page(address), page_span);
  hull_ = hull_.empty()
              ? range
              : AddressRange{std::min(hull_.start, range.start), std::max(hull_.end, range.end)};
  return pages_.add(address);
}

}  // namespace ripwalk::analysis
