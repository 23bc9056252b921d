// A value in a parsed record, read as what the format says it is. Anything else is an Error that
// names the field. A missing or null member is an absent value.
#pragma once

#include <simdjson.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trace/jsonl/vocabulary.h"

namespace ripwalk::trace {

class JsonValue {
 public:
  JsonValue() = default;
  JsonValue(simdjson::dom::element element, std::string_view key)
      : element_(element), key_(key), present_(!element.is_null()) {}

  explicit operator bool() const { return present_; }
  JsonValue operator[](std::string_view key) const;

  // These take an absent value as empty, false or zero.
  std::string_view raw_text() const;  // as the parser gave it
  std::string text() const;
  bool flag() const;
  uint64_t count() const;
  double real() const;
  int64_t integer(int64_t least, int64_t most) const;
  template <typename Enum>
  Enum word() const {
    return static_cast<Enum>(index_in(words_for<Enum>));
  }
  void for_each_member(const auto& visit) const {
    if (present_)
      for (const auto [key, value] : object()) visit(key, JsonValue(value, key));
  }
  void for_each_item(const auto& visit) const {
    if (present_)
      for (const simdjson::dom::element item : array()) visit(JsonValue(item, key_));
  }
  auto list(const auto& read_item) const {
    std::vector<decltype(std::invoke(read_item, *this))> items;
    for_each_item([&](const JsonValue& item) { items.push_back(std::invoke(read_item, item)); });
    return items;
  }
  auto optional(const auto& read) const {
    return present_ ? std::optional(std::invoke(read, *this)) : std::nullopt;
  }

  // These need a value.
  uint64_t hex() const;
  Address address() const { return {hex()}; }
  void hex_bytes(std::span<uint8_t> into) const;
  void value(std::span<uint8_t> into) const;  // as JsonText::value() wrote it

  [[noreturn]] void reject(std::string_view expected) const;

 private:
  explicit JsonValue(std::string_view missing_key) : key_(missing_key) {}

  simdjson::dom::object object() const;
  simdjson::dom::array array() const;
  size_t index_in(std::span<const char* const> words) const;

  simdjson::dom::element element_;
  std::string_view key_;
  bool present_ = false;
};

}  // namespace ripwalk::trace
