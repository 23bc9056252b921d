#include "trace/json/json_text.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <iterator>

#include "trace/json/hex.h"

namespace ripwalk::trace {
namespace {

// A byte of 0x80 or more that isn't UTF-8 is written as this private-use code point plus its value.
constexpr char32_t stray_byte_base = 0xef00;

constexpr bool stands_for_byte(char32_t code) {
  return code >= stray_byte_base + 0x80 && code <= stray_byte_base + 0xff;
}

struct Character {
  char32_t code = 0;
  size_t size = 0;  // 0 if the bytes aren't UTF-8
};

Character first_character(std::string_view bytes) {
  const auto lead = static_cast<uint8_t>(bytes.front());
  if (lead < 0x80) return {lead, 1};
  const size_t size = std::countl_one(lead);
  if (size > bytes.size() || !simdjson::validate_utf8(bytes.substr(0, size))) return {};
  char32_t code = lead & (0x7fU >> size);
  for (const char next : bytes.substr(1, size - 1)) code = code << 6 | (next & 0x3fU);
  return {code, size};
}

// Control characters, and those that break a line or turn its direction.
constexpr bool needs_escape(char32_t code) {
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

void append_escape(std::string& out, char32_t code) {
  switch (code) {
    case '"': out += "\\\""; break;
    case '\\': out += "\\\\"; break;
    case '\n': out += "\\n"; break;
    case '\t': out += "\\t"; break;
    default: fmt::format_to(std::back_inserter(out), "\\u{:04x}", static_cast<uint32_t>(code));
  }
}

// Appends the first character, and gives how many bytes it took.
size_t append_unusual(std::string& out, std::string_view bytes) {
  const auto [code, size] = first_character(bytes);
  if (size == 0 || stands_for_byte(code)) {
    append_escape(out, stray_byte_base + static_cast<uint8_t>(bytes.front()));
    return 1;
  }
  if (size == 1 || needs_escape(code))
    append_escape(out, code);
  else
    out += bytes.substr(0, size);
  return size;
}

}  // namespace

void JsonText::start_value() {
  if (after_value_) text_ += ',';
  after_value_ = true;
}

JsonText& JsonText::key(std::string_view name) {
  open('"');
  text_.append(name).append("\":");
  return *this;
}

JsonText& JsonText::any_key(std::string_view name) {
  string(name);
  text_ += ':';
  after_value_ = false;
  return *this;
}

void JsonText::string(std::string_view bytes) {
  open('"');
  while (!bytes.empty()) {
    const size_t plain = std::ranges::find_if_not(bytes, is_plain_in_json) - bytes.begin();
    text_ += bytes.substr(0, plain);
    bytes.remove_prefix(plain);
    if (!bytes.empty()) bytes.remove_prefix(append_unusual(text_, bytes));
  }
  close('"');
}

void JsonText::number(double value) { raw(fmt::format("{}", value)); }

void JsonText::hex(uint64_t value) {
  std::array<char, 16> digits{};
  open('"');
  text_.append("0x").append(digits.data(), PortableHex::number(digits.data(), value));
  close('"');
}

void JsonText::hex_bytes(std::span<const uint8_t> bytes) {
  open('"');
  const size_t start = text_.size();
  text_.resize(start + 2 * bytes.size());
  PortableHex::bytes(&text_[start], bytes);
  close('"');
}

void JsonText::value(std::span<const uint8_t> bytes) {
  if (!is_written_as_number(bytes.size())) return hex_bytes(bytes);
  uint64_t word = 0;
  std::memcpy(&word, bytes.data(), bytes.size());
  hex(word);
}

void JsonText::raw(std::string_view json) {
  start_value();
  text_ += json;
}

void JsonText::open(char bracket) {
  start_value();
  text_ += bracket;
  after_value_ = false;
}

void JsonText::close(char bracket) {
  text_ += bracket;
  after_value_ = true;
}

void JsonText::end_line() {
  text_ += '\n';
  after_value_ = false;
}

bool is_utf8(std::string_view bytes) { return simdjson::validate_utf8(bytes); }

std::string restore_bytes(std::string_view parsed) {
  constexpr char stand_in_lead = '\xee';
  std::string bytes;
  for (size_t at = 0; (at = parsed.find(stand_in_lead)) != std::string_view::npos;) {
    const auto [code, size] = first_character(parsed.substr(at));
    const bool stands_in = stands_for_byte(code);
    bytes += parsed.substr(0, at);
    bytes += stands_in ? static_cast<char>(code - stray_byte_base) : stand_in_lead;
    parsed.remove_prefix(at + (stands_in ? size : 1));
  }
  return bytes.append(parsed);
}

}  // namespace ripwalk::trace
