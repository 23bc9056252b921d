// Data for each byte of an address space, kept in small pages where there is any.
#pragma once

#include <algorithm>
#include <array>
#include <map>

#include "model/address.h"

namespace ripwalk {

// How many addresses a page usually covers. Scattered accesses would waste most of one of the CPU's
// pages.
constexpr uint64_t page_span = 512;

constexpr uint64_t offset_in_page(Address address) { return address.value % page_span; }

template <typename Page, uint64_t span = page_span>
class SparsePages {
 public:
  // The share of a range that lies in one page.
  struct Part {
    Address start;
    uint64_t offset;
    uint64_t size;
  };

  SparsePages() = default;
  SparsePages(const SparsePages& other) : pages_(other.pages_) {}
  SparsePages& operator=(const SparsePages& other) {
    if (this == &other) return *this;
    pages_ = other.pages_;
    recent_.fill({});
    return *this;
  }

  size_t size() const { return pages_.size(); }

  // The page that covers an address, or null.
  Page* find(Address address) const {
    const Recent& recent = recent_for(number_of(address));
    return recent.number == number_of(address) ? recent.page : look_up(number_of(address));
  }
  // The same, but it adds the page if there is none.
  Page& find_or_add(Address address) {
    const Recent& recent = recent_for(number_of(address));
    return recent.number == number_of(address) && recent.page ? *recent.page : add(address);
  }
  [[gnu::noinline]] Page& add(Address address) {
    Page& page = pages_[number_of(address)];
    recent_for(number_of(address)) = {number_of(address), &page};
    return page;
  }

  // For a range that isn't empty.
  bool any_in(AddressRange range) const {
    const uint64_t last = number_of(range.end - 1);
    if (number_of(range.start) == last) return find(range.start) != nullptr;
    const auto page = pages_.lower_bound(number_of(range.start));
    return page != pages_.end() && page->first <= last;
  }

  // Calls visit(Page&, Part) for the pages that there are, from low to high.
  void for_each_in(AddressRange range, const auto& visit) const {
    if (range.start >= range.end) return;
    const uint64_t first = number_of(range.start);
    const uint64_t last = number_of(range.end - 1);
    const auto visit_page = [&](uint64_t number, Page& page) {
      const uint64_t from = number == first ? range.start.value % span : 0;
      const uint64_t to = number == last ? (range.end.value - 1) % span + 1 : span;
      visit(page, Part{{number * span + from}, from, to - from});
    };
    if (first != last) {
      for (auto page = pages_.lower_bound(first); page != pages_.end() && page->first <= last;
           ++page)
        visit_page(page->first, page->second);
    } else if (Page* const page = find(range.start)) {
      visit_page(first, *page);
    }
  }

  // Drops the pages that lie wholly in the range.
  void erase_within(AddressRange range) {
    if (range.start >= range.end || range.size() < span) return;
    auto page = pages_.lower_bound(number_of(range.start + (span - 1)));
    for (; page != pages_.end() && page->first < number_of(range.end); page = pages_.erase(page))
      recent_for(page->first) = {};
  }
  void clear() {
    for (const auto& [number, page] : pages_) recent_for(number) = {};
    pages_.clear();
  }

 private:
  // The answer to a recent look-up, which may be that there is no such page.
  struct Recent {
    uint64_t number = ~uint64_t{0};
    Page* page = nullptr;
  };

  static uint64_t number_of(Address address) { return address.value / span; }
  Recent& recent_for(uint64_t number) const { return recent_[number % recent_.size()]; }
  [[gnu::noinline]] Page* look_up(uint64_t number) const {
    const auto found = pages_.find(number);
    Page* const page = found == pages_.end() ? nullptr : &found->second;
    recent_for(number) = {number, page};
    return page;
  }

  // As with a container of pointers, const is about which pages there are, not what they hold.
  mutable std::map<uint64_t, Page> pages_;
  mutable std::array<Recent, 512> recent_;
};

}  // namespace ripwalk
