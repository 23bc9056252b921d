// Lets a table give one row to many names.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace ripwalk::abi {

inline std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    words.push_back(text.substr(0, text.find(' ')));
    text.remove_prefix(std::min(words.back().size() + 1, text.size()));
  }
  return words;
}

}  // namespace ripwalk::abi
