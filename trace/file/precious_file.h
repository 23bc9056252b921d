// Tells the files that no output may replace: programs, and what they are made from.
#pragma once

#include <string>

namespace ripwalk::trace {

// Throws an Error if `path` leads to such a file. What ripwalk wrote passes under any name.
void refuse_if_precious(const std::string& path);

}  // namespace ripwalk::trace
