// Two programs can't lie at one path, so their own paths are no difference.
#pragma once

#include <string>
#include <string_view>

#include "analysis/diff/report.h"

namespace ripwalk::analysis::diff {

// All but argv[0].
bool have_same_arguments(const Both<Header>& headers);

// The texts are equal but that each has its program's path, or that file's name, in the same
// places.
bool differ_only_in_own_path(Both<std::string_view> texts, const Both<const Header*>& headers);
// Some strings among their arguments differ, and all of those only in this way.
bool pass_own_path(const Both<const Call*>& calls, const Both<const Header*>& headers);

}  // namespace ripwalk::analysis::diff
