// Text for a terminal: its width and colours, and a program's bytes made harmless.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "model/counts.h"

namespace ripwalk::output {

enum class Style : uint8_t {
  faint,
  bold,
  function,
  source,
  mnemonic,
  variable,
  value,
  good,
  notice,
  bad,
};

struct Terminal {
  size_t width = 120;
  bool colour = false;

  // A file or pipe gets the defaults. NO_COLOR and TERM=dumb turn colour off.
  static Terminal at(int descriptor);

  // `text` is safe and has no colour of its own.
  std::string paint(Style style, std::string_view text) const;
  void open(std::string& out, Style style) const {
    if (colour) out += code_of(style);
  }
  void close(std::string& out) const {
    if (colour) out += "\x1b[0m";
  }

 private:
  static std::string_view code_of(Style style);
};

// Valid UTF-8 that only prints: control characters, direction overrides and stray bytes become
// \x1b or \u202e, and a tab becomes a space. Whatever came from the program goes through here.
std::string safe_text(std::string_view bytes);
void append_safe(std::string& out, std::string_view bytes);
// Safe too, and escaped as a C literal: "hi\n".
std::string quoted(std::string_view bytes, char quote = '"');

// At most the first `size` bytes, without a part of a UTF-8 character at their end.
std::string_view first_characters(std::string_view bytes, size_t size);

// Quoted for a shell where that is needed. These two are not safe.
std::string shell_word(std::string_view word);
std::string shell_command(const std::vector<std::string>& words);

// The rest take safe text, which may have colours, and count in columns.
size_t display_width(std::string_view text);
// Ends with … if it had to be cut.
std::string shortened(std::string_view text, size_t width);
// The same in place, for the part of `text` from `start` on.
void shorten(std::string& text, size_t start, size_t width);
std::string padded(std::string_view text, size_t width);
std::string right_aligned(std::string_view text, size_t width);
// Breaks the text into lines of `width`, best at two spaces, else at one. Each new line starts with
// `margin`, which `width` doesn't count. No newline ends the last.
void append_wrapped(std::string& out, std::string_view text, size_t width, std::string_view margin);

}  // namespace ripwalk::output
