#include "analysis/diff/values/shadow_memory.h"

#include <algorithm>
#include <span>
#include <vector>

namespace ripwalk::analysis::diff {
namespace {

constexpr uint64_t longest_run = 4 << 20;  // that gets new pages at once
constexpr size_t most_runs = 1 << 20;

// Compilers use vector instructions for a loop of a fixed length over plain numbers.
Label highest_in(std::span<const Label> labels) {
  constexpr size_t block = 32;
  int16_t highest = 0;  // Findings has far fewer entries than this can count
  for (; labels.size() >= block; labels = labels.subspan(block))
    for (size_t i = 0; i < block; ++i) highest = std::max(highest, static_cast<int16_t>(labels[i]));
  for (const Label label : labels) highest = std::max(highest, static_cast<int16_t>(label));
  return static_cast<Label>(highest);
}

}  // namespace

void ShadowMemory::for_each_run(AddressRange range, const auto& visit) {
  pages_.for_each_in(range, [&](Page& page, SparsePages<Page>::Part part) {
    visit(std::span(page).subspan(part.offset, part.size), part.start);
  });
}

Label ShadowMemory::highest(AddressRange range) {
  Label label = Label::unseen;
  for_each_run(range,
               [&](std::span<Label> run, Address) { label = std::max(label, highest_in(run)); });
  return label;
}

void ShadowMemory::overwrite(AddressRange range, Label label) {
  for_each_run(range, [&](std::span<Label> run, Address) { std::ranges::fill(run, label); });
}

void ShadowMemory::set(AddressRange range, Label label) {
  if (range.start >= range.end) return;
  // Real labels only name an origin, so they leave room for noise.
  const size_t spared = is_real(label) ? usual_pages / 2 : 0;
  const Address first = range.start - offset_in_page(range.start);
  const uint64_t size = offset_in_page(range.start) + std::min(range.size(), longest_run);
  for (uint64_t at = 0; at < size && *pages_left_ > spared; at += page_span) {
    if (pages_.find(first + at)) continue;
    pages_.add(first + at);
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
}

}  // namespace ripwalk::analysis::diff
