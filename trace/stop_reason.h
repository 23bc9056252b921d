// Why tracing stopped, in the words of the text view and of the readers' warnings.
#pragma once

#include <array>
#include <string_view>

#include "model/event.h"

namespace ripwalk::trace {

// Empty if the program ended.
constexpr std::string_view stop_reason(End::Reason reason) {
  constexpr std::array<std::string_view, 9> reasons = {"",
                                                       "",
                                                       "stopped at --to",
                                                       "stopped by --max-steps",
                                                       "stopped by --duration",
                                                       "stopped for the program to trace itself",
                                                       "interrupted",
                                                       "stopped by a failure",
                                                       "stopped by --max-size"};
  return reasons[static_cast<size_t>(reason)];
}

}  // namespace ripwalk::trace
