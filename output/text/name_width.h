// How many columns the name of a function, variable or type may take where it shares a line.
#pragma once

#include <cstddef>

namespace ripwalk::output {

constexpr size_t name_width = 40;

}  // namespace ripwalk::output
