// A label for each byte of a process, at A's addresses.
#pragma once

#include <array>
#include <vector>

#include "analysis/diff/label.h"
#include "model/sparse_pages.h"

namespace ripwalk::analysis::diff {

// Its size is bounded. A byte that finds no room stays unseen, and so counts as a real difference.
class ShadowMemory {
 public:
  // `pages_left` is shared by all processes.
  explicit ShadowMemory(size_t& pages_left) : pages_left_(&pages_left) {}
  ShadowMemory(const ShadowMemory&) = delete;
  ~ShadowMemory() { clear(); }

  Label at(Address address) {
    const Page* const page = pages_.find(address);
    return page ? (*page)[offset_in_page(address)] : Label::unseen;
  }
  Label highest(AddressRange range);
  std::vector<std::pair<AddressRange, Label>> explained_runs(AddressRange range);

  void set(AddressRange range, Label label);
  // For labels that matter only where others were: it adds no pages.
  void overwrite(AddressRange range, Label label);
  void copy_all(const ShadowMemory& other);
  void clear();

  static constexpr size_t usual_pages = (96 << 20) / (page_span * sizeof(Label));

 private:
  using Page = std::array<Label, page_span>;

  // Visits the part of each existing page that lies in the range.
  void for_each_run(AddressRange range, const auto& visit);

  size_t* pages_left_;
  SparsePages<Page> pages_;
};

}  // namespace ripwalk::analysis::diff
