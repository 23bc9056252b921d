#include "trace/rip/prediction/shadow_memory.h"

#include <utility>

#include "trace/rip/bytes.h"

namespace ripwalk::trace {

ShadowPage& ShadowMemory::find(uint64_t number, uint64_t rsp) {
  std::unique_ptr<ShadowPage>& page = pages_[{process_, number}];
  if (!page) {
    if (spare_.empty()) spare_.push_back(std::make_unique<ShadowPage>());
    page = std::move(spare_.back());
    spare_.pop_back();
    constexpr uint64_t nearby_pages = 16;
    page->latest_label = {nullptr, number - (rsp / page_size - 1) < nearby_pages};
    grow_by(sizeof *page);
  }
  recent_[number % recent_.size()] = {number, page.get()};
  return *page;
}

// The pages of a large array need no more than their first correction.
void ShadowMemory::correct_label(ShadowPage& page, uint64_t offset, AccessLabel label) {
  if (std::exchange(page.was_corrected, true) && !page.labels) {
    page.labels = std::make_unique_for_overwrite<ShadowPage::Labels>();
    grow_by(sizeof *page.labels);
  }
  if (page.labels) {
    page.labels->is_set[offset] = true;
    page.labels->at[offset] = label;
  }
  page.latest_label = label;
}

void ShadowMemory::grow_by(size_t bytes) {
  footprint_ += bytes;
  if (footprint_ > 2 * usual_footprint) throw Damage("a chunk touches too much memory");
}

void ShadowMemory::switch_to(ProcessNumber process) {
  if (std::exchange(process_, process) != process) recent_.fill({});
}

void ShadowMemory::clear() {
  for (auto& [key, page] : pages_) {
    page->states = {};
    page->was_corrected = false;
    page->labels.reset();
    spare_.push_back(std::move(page));
  }
  pages_.clear();
  unvalued_.clear();
  recent_.fill({});
  footprint_ = 0;
}

}  // namespace ripwalk::trace
