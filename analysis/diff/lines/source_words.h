// Splits source into words, so that spacing and comments are no change.
#pragma once

#include <string_view>
#include <vector>

namespace ripwalk::analysis::diff {

using SourceWords = std::vector<std::string_view>;

// Takes consecutive lines of a language with C's comments and strings.
class WordSplitter {
 public:
  SourceWords split(std::string_view line);

 private:
  bool is_in_comment_ = false;
};

bool is_identifier(std::string_view word);

}  // namespace ripwalk::analysis::diff
