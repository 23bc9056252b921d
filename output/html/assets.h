// The files of page/, as cmake/embed_page.cmake has joined them.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace ripwalk::output::html {

struct Asset {
  std::string_view text;
  std::array<uint8_t, 32> sha256;
};

extern const Asset page_body;
extern const Asset page_style;
extern const Asset page_script;

}  // namespace ripwalk::output::html
