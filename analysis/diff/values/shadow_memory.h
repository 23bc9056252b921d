// A label for each byte of a process, at A's addresses.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "analysis/diff/label.h"

namespace ripwalk::analysis::diff {

// Its size is bounded. A byte that finds no room stays unseen, and so counts as a real difference.
class ShadowMemory {
 public:
  // `pages_left` is shared by all processes.
  explicit ShadowMemory(size_t& pages_left) : pages_left_(&pages_left) {}
  ShadowMemory(const ShadowMemory&) = delete;
  ~ShadowMemory() { clear(); }

  Label at(Address address) {
    const Page* const page = find(address.value / page_size);
    return page ? (*page)[address.value % page_size] : Label::unseen;
  }
  Label highest(AddressRange range);
  std::vector<std::pair<AddressRange, Label>> explained_runs(AddressRange range);

  void set(AddressRange range, Label label);
  // For labels that matter only where others were: it adds no pages.
  void overwrite(AddressRange range, Label label);
  void copy_all(const ShadowMemory& other);
  void clear();

  static constexpr uint64_t page_size = 512;
  static constexpr size_t usual_pages = (96 << 20) / (page_size * sizeof(Label));

 private:
  using Page = std::array<Label, page_size>;

  struct Recent {
    uint64_t number = ~uint64_t{0};
    Page* page = nullptr;
  };

  Page* find(uint64_t number) {
    const Recent& recent = recent_[number % recent_.size()];
    return recent.number == number ? recent.page : look_up(number);
  }
  Page* look_up(uint64_t number);
  // Visits the part of each existing page that lies in the range.
  void for_each_run(AddressRange range, const auto& visit);

  size_t* pages_left_;
  std::map<uint64_t, Page> pages_;
  std::array<Recent, 256> recent_;
};

}  // namespace ripwalk::analysis::diff
