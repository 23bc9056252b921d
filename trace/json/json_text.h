// Builds compact JSON, putting in the commas. Any bytes make a valid string without raw control
// characters, and restore_bytes() undoes what that took.
#pragma once

#include <concepts>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/address.h"

namespace ripwalk::trace {

//   json.object([&] {
//     json.key("name").string(name);
//     json.key("sizes").array(sizes, [&](int size) { json.number(size); });
//   });
class JsonText {
 public:
  // `name` needs no escaping; any_key() takes a name from the program.
  JsonText& key(std::string_view name);
  JsonText& any_key(std::string_view name);

  void string(std::string_view bytes);
  void boolean(bool value) { raw(value ? "true" : "false"); }
  void null() { raw("null"); }
  void number(std::integral auto value) { raw(std::to_string(value)); }
  void number(double value);
  void hex(uint64_t value);  // "0x2a"
  void hex(Address address) { hex(address.value); }
  void hex_bytes(std::span<const uint8_t> bytes);  // "2a0000"
  // A register's or memory's contents: hex() for 1, 2, 4 or 8 bytes, else hex_bytes().
  void value(std::span<const uint8_t> bytes);
  void raw(std::string_view json);

  // Members that are left out when empty or false.
  void string_if_any(std::string_view name, std::string_view bytes) {
    if (!bytes.empty()) key(name).string(bytes);
  }
  void flag_if_set(std::string_view name, bool set) {
    if (set) key(name).boolean(true);
  }
  void array_if_any(std::string_view name, const auto& items, const auto& write_item) {
    if (!items.empty()) key(name).array(items, write_item);
  }

  void object(const auto& write_members) {
    open('{');
    write_members();
    close('}');
  }
  void array(const auto& items, const auto& write_item) {
    open('[');
    for (const auto& item : items) write_item(item);
    close(']');
  }
  void open(char bracket);
  void close(char bracket);
  void end_line();

  const std::string& text() const { return text_; }
  // Drops the text so far but keeps the place, so a long document can be written in pieces.
  void clear() { text_.clear(); }

 private:
  void start_value();

  std::string text_;
  bool after_value_ = false;
};

constexpr bool is_plain_in_json(char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; }

constexpr bool is_written_as_number(size_t size) {
  return size == 1 || size == 2 || size == 4 || size == 8;
}

bool is_utf8(std::string_view bytes);

// The original bytes of a string that JsonText wrote and a JSON parser has read.
std::string restore_bytes(std::string_view parsed);

}  // namespace ripwalk::trace
