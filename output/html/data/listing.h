// The code that a page lists: the instructions that ran, with their explanations, and source lines.
#pragma once

#include <vector>

#include "model/site.h"
#include "output/html/data/pool.h"

namespace ripwalk::output::html {

class Listing {
 public:
  explicit Listing(Pool& pool) : pool_(pool) {}

  void add(const SourceLine& line) { lines_.push_back(&line); }
  // Gives the site's index in the listing.
  int32_t add(const Site& site);

  // The members `sites` and `source` of a RunData.
  void write(trace::JsonText& json, Syntax syntax);

 private:
  Ref explanation_of(const Site& site);

  Pool& pool_;
  std::vector<const Site*> sites_;
  std::vector<const SourceLine*> lines_;
};

}  // namespace ripwalk::output::html
