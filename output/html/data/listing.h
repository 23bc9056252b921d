// The code that a page lists: the instructions that ran, with their explanations, and source lines.
#pragma once

#include <vector>

#include "output/html/data/pool.h"
#include "x86/decoded_site.h"

namespace ripwalk::output::html {

class Listing {
 public:
  explicit Listing(Pool& pool) : pool_(pool) {}

  void add(const SourceLine& line) { lines_.push_back(&line); }
  // Gives the site's index in the listing.
  int32_t add(const x86::DecodedSite& decoded, Syntax syntax);

  // For an instruction that faulted, and that may have run before.
  int32_t find_or_add(const Site& site, Syntax syntax);

  // The members `sites` and `source` of a RunData.
  void write(trace::JsonText& json) const;

 private:
  struct Entry {
    const Site* site;
    std::string assembly;
    Ref explanation;
  };

  Pool& pool_;
  std::vector<Entry> sites_;
  std::vector<const SourceLine*> lines_;
};

}  // namespace ripwalk::output::html
