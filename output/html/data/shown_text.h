// A program's names and text, as the page shows them.
#pragma once

#include <string>

#include "output/text/names.h"
#include "output/text/terminal.h"

namespace ripwalk::output::html {

// A smart pointer goes by its own name, without the members that lead to the pointer in it.
inline std::string variable_title(std::string_view name) {
  constexpr size_t width = 40;
  for (const std::string_view inside :
       {"._M_t._M_t._M_head_impl", "._M_ptr", ".__ptr_.__value_", ".__ptr_"})
    if (name.ends_with(inside)) name.remove_suffix(inside.size());
  return brief_variable(name, width);
}

// The same for a call and its frame, since the page picks their colour by it.
inline std::string call_title(std::string_view function) {
  constexpr size_t width = 48;
  return brief_name(without_parameters(function), width);
}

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
