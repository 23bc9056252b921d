#include "analysis/diff/values/shadow_memory.h"

#include <algorithm>
#include <span>
#include <vector>

namespace ripwalk::analysis::diff {
namespace {

constexpr uint64_t longest_run = 4 << 20;  // that gets new pages at once
constexpr size_t most_runs = 1 << 20;

}  // namespace

ShadowMemory::Page* ShadowMemory::look_up(uint64_t number) {
  const auto found = pages_.find(number);
  Page* const page = found == pages_.end() ? nullptr : &found->second;
  recent_[number % recent_.size()] = {number, page};
  return page;
}

void ShadowMemory::for_each_run(AddressRange range, const auto& visit) {
  if (range.start >= range.end) return;
  const uint64_t first = range.start.value / page_size;
  const uint64_t last = (range.end.value - 1) / page_size;
  const auto visit_page = [&](uint64_t number, Page& page) {
    const uint64_t from = number == first ? range.start.value % page_size : 0;
    const uint64_t to = number == last ? (range.end.value - 1) % page_size + 1 : page_size;
    visit(std::span(page).subspan(from, to - from), Address{number * page_size + from});
  };
  if (first != last) {
    for (auto page = pages_.lower_bound(first); page != pages_.end() && page->first <= last; ++page)
      visit_page(page->first, page->second);
  } else if (Page* const page = find(first)) {
    visit_page(first, *page);
  }
}

Label ShadowMemory::highest(AddressRange range) {
  Label label = Label::unseen;
  for_each_run(range, [&](std::span<Label> run, Address) {
    label = std::max(label, std::ranges::max(run));
  });
  return label;
}

void ShadowMemory::overwrite(AddressRange range, Label label) {
  for_each_run(range, [&](std::span<Label> run, Address) { std::ranges::fill(run, label); });
}

void ShadowMemory::set(AddressRange range, Label label) {
  if (range.start >= range.end) return;
  // Real labels only name an origin, so they leave room for noise.
  const size_t spared = is_real(label) ? usual_pages / 2 : 0;
  const uint64_t last = (range.start.value + std::min(range.size(), longest_run) - 1) / page_size;
  for (uint64_t number = range.start.value / page_size; number <= last && *pages_left_ > spared;
       ++number) {
    if (find(number)) continue;
    recent_[number % recent_.size()].page = &pages_[number];
    --*pages_left_;
  }
  overwrite(range, label);
}

std::vector<std::pair<AddressRange, Label>> ShadowMemory::explained_runs(AddressRange range) {
  std::vector<std::pair<AddressRange, Label>> runs;
  for_each_run(range, [&](std::span<Label> labels, Address address) {
    for (const Label label : labels) {
      if (!runs.empty() && runs.back().first.end == address && runs.back().second == label)
        runs.back().first.end = address + 1;
      else if (is_explained(label) && runs.size() < most_runs)
        runs.push_back({{address, address + 1}, label});
      address = address + 1;
    }
  });
  return runs;
}

void ShadowMemory::copy_all(const ShadowMemory& other) {
  if (&other == this) return;
  clear();
  if (other.pages_.size() > *pages_left_) return;
  pages_ = other.pages_;
  *pages_left_ -= pages_.size();
}

void ShadowMemory::clear() {
  *pages_left_ += pages_.size();
  pages_.clear();
  recent_ = {};
}

}  // namespace ripwalk::analysis::diff
