// A variable as a whole, wherever its pieces are. The text is safe, and has no colour.
#pragma once

#include <string>

#include "analysis/values/value.h"
#include "output/text/numbers.h"

namespace ripwalk::output {

// "optimised out" or "?" stands for each part that has no value. With a thread to see it from, a
// std::vector or a std::string shows what it holds.
std::string value_text(const analysis::Value& value, const MemoryReader& memory,
                       NamingContext viewpoint);

// "in rbx", "at 0x4052a0", "in rdi and rsi", "computed"; empty if it is nowhere.
std::string home_text(const analysis::Value& value);

}  // namespace ripwalk::output
