#include "output/text/terminal.h"

#include <emmintrin.h>
#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <clocale>
#include <cstdlib>
#include <cwchar>

namespace ripwalk::output {
namespace {

constexpr size_t narrowest = 60;
constexpr std::string_view plain_again = "\x1b[0m";

struct Character {
  wchar_t code = 0;
  size_t size = 1;
  int width = -1;  // negative if it doesn't print, or isn't UTF-8
};

// The output is UTF-8 whatever the user's locale is.
Character first_character(std::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes.front());
  if (lead < 0x80) return {lead, 1, lead >= ' ' && lead != 0x7f ? 1 : -1};
  static const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const locale_t previous = uselocale(utf8);
  Character character;
  std::mbstate_t state{};
  const size_t size = std::mbrtowc(&character.code, bytes.data(), bytes.size(), &state);
  character =
      size <= 4 ? Character{character.code, size, wcwidth(character.code)} : Character{lead};
  uselocale(previous);
  return character;
}

// They take no room, and change the direction of what follows or hide in a name.
constexpr bool is_invisible(wchar_t code) {
  return code == 0x61c || (code >= 0x200b && code <= 0x200f) ||
         (code >= 0x2028 && code <= 0x202e) || (code >= 0x2060 && code <= 0x206f) || code == 0xfeff;
}

// Persian and Indic words and emoji are spelled with these. Next to ASCII they could only hide.
bool is_joiner_in_word(wchar_t code, std::string_view before, std::string_view after) {
  const auto is_beyond_ascii = [](char c) { return static_cast<uint8_t>(c) >= 0x80; };
  return (code == 0x200c || code == 0x200d) && !before.empty() && is_beyond_ascii(before.back()) &&
         !after.empty() && is_beyond_ascii(after.front());
}

constexpr bool is_plain(char c) { return c >= ' ' && c <= '~'; }

// Appends the first character, and gives how many bytes it took.
size_t append_character(std::string& out, std::string_view bytes) {
  const auto [code, size, width] = first_character(bytes);
  if (width >= 0 && (!is_invisible(code) || is_joiner_in_word(code, out, bytes.substr(size))))
    out += bytes.substr(0, size);
  else if (size == 1)
    out += fmt::format("\\x{:02x}", static_cast<uint32_t>(code));
  else
    out += fmt::format("\\u{:04x}", static_cast<uint32_t>(code));
  return size;
}

// The next colour code or character of safe text.
Character first_piece(std::string_view text) {
  if (text.front() == '\x1b') return {0, std::min(text.find('m'), text.size() - 1) + 1, 0};
  // The arrows, dots and box lines of ripwalk's own text.
  if (text.size() >= 3 && text[0] == '\xe2' &&
      (text[1] == '\x86' || text[1] == '\x94' || text.starts_with("…")))
    return {0, 3, 1};
  if (text.starts_with("×")) return {0, 2, 1};
  Character character = first_character(text);
  character.width = std::max(character.width, 0);
  return character;
}

// How many bytes at the start are plain, and so take a column each.
size_t plain_prefix(std::string_view text) {
  size_t size = 0;
  for (; size + 16 <= text.size(); size += 16) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(&text[size]));
    // Adding 1 makes DEL negative, as the bytes past it are.
    const int plain = _mm_movemask_epi8(
        _mm_cmpgt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(1)), _mm_set1_epi8(' ')));
    if (plain != 0xffff) return size + std::countr_one(static_cast<unsigned>(plain));
  }
  while (size < text.size() && is_plain(text[size])) ++size;
  return size;
}

size_t bytes_that_fit(std::string_view text, size_t width) {
  size_t size = 0;
  while (true) {
    const size_t plain = std::min(plain_prefix(text.substr(size)), width);
    size += plain;
    width -= plain;
    if (size == text.size() || is_plain(text[size])) break;
    const Character piece = first_piece(text.substr(size));
    if (static_cast<size_t>(piece.width) > width) break;
    width -= piece.width;
    size += piece.size;
  }
  return size;
}

// The colour code that still holds at the end of the text.
std::string_view open_colour(std::string_view text) {
  const size_t last = text.rfind('\x1b');
  if (last == std::string_view::npos || text.substr(last).starts_with(plain_again)) return {};
  return text.substr(last, first_piece(text.substr(last)).size);
}

size_t best_break(std::string_view text, size_t fitting) {
  const auto before = [&](size_t gap) {
    return std::max<size_t>(text.find_last_not_of(' ', gap) + 1, 1);
  };
  size_t single_space = 0;
  for (size_t at = std::min(fitting, text.size() - 1); at > fitting / 4; --at) {
    if (text[at] != ' ') continue;
    if (at + 1 < text.size() && text[at + 1] == ' ') return before(at);
    single_space = std::max(single_space, at);
  }
  if (single_space != 0) return before(single_space);
  return std::max(fitting, first_piece(text).size);
}

}  // namespace

Terminal Terminal::at(int descriptor) {
  Terminal terminal;
  if (!isatty(descriptor)) return terminal;
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) == 0 && size.ws_col > 0)
    terminal.width = std::max<size_t>(size.ws_col, narrowest);
  const auto variable = [](const char* name) {
    const char* const value = std::getenv(name);
    return std::string_view(value ? value : "");
  };
  terminal.colour = variable("NO_COLOR").empty() && variable("TERM") != "dumb";
  return terminal;
}

// Only the basic colours, which a theme makes readable on its own background.
std::string_view Terminal::code_of(Style style) {
  constexpr std::array<std::string_view, 10> codes = {
      "\x1b[2m",  "\x1b[1m",  "\x1b[1;35m", "\x1b[1m",  "\x1b[36m",
      "\x1b[33m", "\x1b[32m", "\x1b[32m",   "\x1b[35m", "\x1b[1;31m"};
  return codes[static_cast<size_t>(style)];
}

std::string Terminal::paint(Style style, std::string_view text) const {
  std::string painted;
  if (text.empty()) return painted;
  open(painted, style);
  painted += text;
  close(painted);
  return painted;
}

void append_safe(std::string& out, std::string_view bytes) {
  while (true) {
    const size_t plain = plain_prefix(bytes);
    out += bytes.substr(0, plain);
    bytes.remove_prefix(plain);
    if (bytes.empty()) return;
    bytes.remove_prefix(append_character(out, bytes.front() == '\t' ? " " : bytes));
  }
}

std::string safe_text(std::string_view bytes) {
  std::string text;
  append_safe(text, bytes);
  return text;
}

std::string quoted(std::string_view bytes, char quote) {
  constexpr std::string_view special("\n\t\r\\\0", 5);
  constexpr std::string_view letters = "ntr\\0";
  std::string text(1, quote);
  while (!bytes.empty()) {
    const size_t which = special.find(bytes.front());
    if (which != std::string_view::npos || bytes.front() == quote) {
      text += {'\\', bytes.front() == quote ? quote : letters[which]};
      bytes.remove_prefix(1);
    } else {
      bytes.remove_prefix(append_character(text, bytes));
    }
  }
  return text + quote;
}

std::string_view first_characters(std::string_view bytes, size_t size) {
  constexpr size_t longest_tail = 3;
  if (bytes.size() <= size) return bytes;
  const auto continues = [&](size_t at) {
    return (static_cast<uint8_t>(bytes[at]) & 0xc0) == 0x80;
  };
  size_t end = size;
  while (end > 0 && size - end < longest_tail && continues(end)) --end;
  return bytes.substr(0, continues(end) ? size : end);
}

std::string shell_word(std::string_view word) {
  const auto needs_no_quotes = [](unsigned char c) {
    return std::isalnum(c) || std::string_view("%+,-./:=@_").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, needs_no_quotes)) return std::string(word);
  std::string text = "'";
  for (const char c : word) text += c == '\'' ? R"('\'')" : std::string(1, c);
  return text + '\'';
}

std::string shell_command(const std::vector<std::string>& words) {
  std::string command;
  for (const std::string& word : words) command += (command.empty() ? "" : " ") + shell_word(word);
  return command;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) {
    const size_t plain = plain_prefix(text);
    width += plain;
    text.remove_prefix(plain);
    if (text.empty()) break;
    const Character piece = first_piece(text);
    width += piece.width;
    text.remove_prefix(piece.size);
  }
  return width;
}

void shorten(std::string& text, size_t start, size_t width) {
  const std::string_view part = std::string_view(text).substr(start);
  if (part.size() <= width || bytes_that_fit(part, width) == part.size()) return;
  if (width == 0) return text.resize(start);
  const size_t kept = bytes_that_fit(part, width - 1);
  const bool is_coloured = !open_colour(part.substr(0, kept)).empty();
  text.resize(start + kept);
  text.append("…").append(is_coloured ? plain_again : "");
}

std::string shortened(std::string_view text, size_t width) {
  std::string cut(text);
  shorten(cut, 0, width);
  return cut;
}

std::string padded(std::string_view text, size_t width) {
  return std::string(text).append(width - std::min(width, display_width(text)), ' ');
}

std::string right_aligned(std::string_view text, size_t width) {
  return std::string(width - std::min(width, display_width(text)), ' ').append(text);
}

void append_wrapped(std::string& out, std::string_view text, size_t width,
                    std::string_view margin) {
  std::string_view colour;
  while (text.size() > width) {
    const size_t fitting = bytes_that_fit(text, width);
    if (fitting == text.size()) break;
    const std::string_view line = text.substr(0, best_break(text, fitting));
    text.remove_prefix(std::min(text.find_first_not_of(' ', line.size()), text.size()));
    if (line.find('\x1b') != std::string_view::npos) colour = open_colour(line);
    out += line;
    if (!colour.empty()) out += plain_again;
    if (text.empty()) return;
    out.append("\n").append(margin).append(colour);
  }
  out += text;
}

}  // namespace ripwalk::output
