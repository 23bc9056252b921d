// Finds the program's own line behind what a library or a system header does.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "analysis/machine/call_entries.h"
#include "model/site.h"

namespace ripwalk::analysis {

struct ThreadState;

struct SourcePlace {
  std::string_view function;
  std::string_view src;
};

// The innermost of the program's own functions that the site is in, inlined ones included.
std::optional<SourcePlace> own_place_of(const Site& site);
// That, and then the places at which it was inlined.
std::vector<SourcePlace> own_places_of(const Site& site);

// The innermost calls that the program's own code has made, or any if it has made none.
using CallPath = std::array<CallStep, 3>;
CallPath call_path_of(const ThreadState& thread);

// The first of those, without a site if the program's own code has made none.
CallStep own_call_of(const ThreadState& thread);

}  // namespace ripwalk::analysis
