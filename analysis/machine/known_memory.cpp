#include "analysis/machine/known_memory.h"

#include <algorithm>

namespace ripwalk::analysis {

KnownMemory& KnownMemory::operator=(const KnownMemory& other) {
  if (this == &other) return *this;
  pages_ = other.pages_;
  hull_ = other.hull_;
  recent_.fill({});
  return *this;
}

size_t KnownMemory::read(Address address, std::span<uint8_t> into) const {
  size_t done = 0;
  while (done < into.size()) {
    const uint64_t at = address.value + done;
    const auto found = pages_.find(at / page_size);
    if (found == pages_.end()) break;
    for (uint64_t offset = at % page_size; offset < page_size && done < into.size(); ++offset) {
      if (!found->second.known[offset]) return done;
      into[done++] = found->second.bytes[offset];
    }
  }
  return done;
}

std::vector<MemoryBlock> KnownMemory::blocks_in(AddressRange range) const {
  std::vector<MemoryBlock> blocks;
  for (auto entry = pages_.lower_bound(range.start.value / page_size);
       entry != pages_.end() && entry->first * page_size < range.end.value; ++entry) {
    const Page& page = entry->second;
    const Address base{entry->first * page_size};
    const auto* const end = page.known.data() + std::min(range.end - base, page_size);
    const auto* run = page.known.data() + (std::max(range.start, base) - base);
    while (run < end && (run = std::find(run, end, 1)) != end) {
      const auto* const run_end = std::find(run, end, 0);
      const size_t offset = run - page.known.data();
      if (blocks.empty() || blocks.back().address + blocks.back().bytes.size() != base + offset)
        blocks.push_back({base + offset});
      std::vector<uint8_t>& bytes = blocks.back().bytes;
      bytes.insert(bytes.end(), &page.bytes[offset], &page.bytes[offset] + (run_end - run));
      run = run_end;
    }
  }
  return blocks;
}

void KnownMemory::learn(Address address, std::span<const uint8_t> bytes) {
  while (!bytes.empty()) {
    Page& page = find_or_add(address.value / page_size);
    const uint64_t offset = address.value % page_size;
    const size_t count = std::min<size_t>(bytes.size(), page_size - offset);
    std::memcpy(&page.bytes[offset], bytes.data(), count);
    std::memset(&page.known[offset], 1, count);
    address = address + count;
    bytes = bytes.subspan(count);
  }
}

void KnownMemory::forget(AddressRange range) {
  if (range.start >= range.end || !hull_.overlaps(range)) return;
  const uint64_t last = range.end.value - 1;
  auto page = pages_.lower_bound(range.start.value / page_size);
  while (page != pages_.end() && page->first <= last / page_size) {
    const uint64_t base = page->first * page_size;
    const uint64_t from = std::max(base, range.start.value) - base;
    const uint64_t count = std::min(last - base, page_size - 1) + 1 - from;
    if (count == page_size) {
      recent_[slot_of(page->first)] = {};
      page = pages_.erase(page);
    } else {
      std::memset(&page->second.known[from], 0, count);
      ++page;
    }
  }
}

void KnownMemory::forget_all() {
  for (const auto& [number, page] : pages_) recent_[slot_of(number)] = {};
  pages_.clear();
  hull_ = {};
}

KnownMemory::Page* KnownMemory::find(uint64_t number) {
  Recent& recent = recent_[slot_of(number)];
  if (recent.number != number) {
    const auto found = pages_.find(number);
    recent = {number, found == pages_.end() ? nullptr : &found->second};
  }
  return recent.page;
}

KnownMemory::Page& KnownMemory::find_or_add(uint64_t number) {
  if (Page* page = find(number)) return *page;
  const AddressRange range = range_at({number * page_size}, page_size);
  hull_ = hull_.empty()
              ? range
              : AddressRange{std::min(hull_.start, range.start), std::max(hull_.end, range.end)};
  Page& page = pages_[number];
  recent_[slot_of(number)] = {number, &page};
  return page;
}

bool KnownMemory::has_page_in(AddressRange range) {
  const uint64_t first = range.start.value / page_size;
  const uint64_t last = (range.end.value - 1) / page_size;
  if (first == last) return find(first) != nullptr;
  const auto page = pages_.lower_bound(first);
  return page != pages_.end() && page->first <= last;
}

}  // namespace ripwalk::analysis
