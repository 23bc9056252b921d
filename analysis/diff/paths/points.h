// Gives the same instruction of the same function one number in both traces, wherever it is loaded.
#pragma once

#include <string>
#include <unordered_map>

#include "analysis/diff/report.h"

namespace ripwalk::analysis::diff {

// Dense, in order of first use.
using Point = uint32_t;

class Points {
 public:
  explicit Points(const Both<Header>& headers);

  Point of(size_t side, const Site& site) {
    const std::vector<Point>& known = by_site_[side];
    return site.id < known.size() && known[site.id] != none ? known[site.id] : add(side, site);
  }
  size_t count() const { return by_name_.size(); }

 private:
  static constexpr Point none = ~Point{0};

  Point add(size_t side, const Site& site);

  Both<std::string> programs_;
  bool same_build_;
  Both<std::vector<Point>> by_site_;
  std::unordered_map<std::string, Point> by_name_;
};

}  // namespace ripwalk::analysis::diff
