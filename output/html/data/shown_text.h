// A program's text with its layout kept.
#pragma once

#include <string>

#include "output/text/terminal.h"

namespace ripwalk::output::html {

// As safe_text(), but the characters in `kept` stay.
inline std::string safe_text_keeping(std::string_view bytes, std::string_view kept) {
  std::string text;
  for (size_t at = 0; (at = bytes.find_first_of(kept)) != std::string_view::npos;) {
    append_safe(text, bytes.substr(0, at));
    text += bytes[at];
    bytes.remove_prefix(at + 1);
  }
  append_safe(text, bytes);
  return text;
}

}  // namespace ripwalk::output::html
