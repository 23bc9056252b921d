#include "analysis/diff/lines/source_words.h"

#include <algorithm>
#include <cctype>

namespace ripwalk::analysis::diff {
namespace {

bool is_in_name(unsigned char c) { return std::isalnum(c) || c == '_' || c >= 0x80; }

size_t size_of_first_word(std::string_view text) {
  if (is_in_name(text[0])) return std::ranges::find_if_not(text, is_in_name) - text.begin();
  if (text[0] != '"' && text[0] != '\'') return 1;
  size_t end = 1;
  while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

}  // namespace

SourceWords WordSplitter::split(std::string_view line) {
  SourceWords words;
  while (!line.empty() && (is_in_comment_ || !line.starts_with("//"))) {
    size_t size = 1;
    if (line.starts_with(is_in_comment_ ? "*/" : "/*")) {
      is_in_comment_ = !is_in_comment_;
      size = 2;
    } else if (!is_in_comment_ && !std::isspace(static_cast<unsigned char>(line[0]))) {
      size = size_of_first_word(line);
      words.push_back(line.substr(0, size));
    }
    line.remove_prefix(size);
  }
  return words;
}

bool is_identifier(std::string_view word) {
  return is_in_name(word[0]) && !std::isdigit(static_cast<unsigned char>(word[0]));
}

}  // namespace ripwalk::analysis::diff
