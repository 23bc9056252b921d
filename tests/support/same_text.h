// Compares long texts byte for byte, and names the first line that differs.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <string>

namespace ripwalk::testing {

inline void expect_same_text(const std::string& one, const std::string& other) {
  if (one == other) return;
  const size_t place = std::ranges::mismatch(one, other).in1 - one.begin();
  const size_t start = place == 0 ? 0 : one.rfind('\n', place - 1) + 1;
  const auto line_of = [&](const std::string& text) {
    return text.substr(start, text.find('\n', start) - start);
  };
  ADD_FAILURE() << "the texts part at byte " << place << ":\n"
                << line_of(one) << "\n"
                << line_of(other);
}

}  // namespace ripwalk::testing
