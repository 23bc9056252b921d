#include "trace/jsonl/json_value.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "model/error.h"
#include "trace/json/hex.h"
#include "trace/json/json_text.h"

namespace ripwalk::trace {
namespace {

// jq holds all numbers as doubles, and writes large ones with an exponent.
template <typename Integer>
bool get_integer(simdjson::dom::element element, Integer& into) {
  if (element.get(into) == simdjson::SUCCESS) return true;
  using Limits = std::numeric_limits<Integer>;
  double real = 0;
  if (element.get(real) != simdjson::SUCCESS || real != std::trunc(real) ||
      real < static_cast<double>(Limits::min()) || real >= static_cast<double>(Limits::max()))
    return false;
  into = static_cast<Integer>(real);
  return true;
}

}  // namespace

void JsonValue::reject(std::string_view expected) const {
  throw Error(present_ ? fmt::format("\"{}\" should be {}", key_, expected)
                       : fmt::format("\"{}\" is missing", key_));
}

simdjson::dom::object JsonValue::object() const {
  simdjson::dom::object members;
  if (element_.get(members) != simdjson::SUCCESS) reject("an object");
  return members;
}

simdjson::dom::array JsonValue::array() const {
  simdjson::dom::array items;
  if (element_.get(items) != simdjson::SUCCESS) reject("an array");
  return items;
}

JsonValue JsonValue::operator[](std::string_view key) const {
  simdjson::dom::element member;
  if (!present_ || object().at_key(key).get(member) != simdjson::SUCCESS) return JsonValue(key);
  return {member, key};
}

std::string_view JsonValue::raw_text() const {
  std::string_view parsed;
  if (present_ && element_.get(parsed) != simdjson::SUCCESS) reject("a string");
  return parsed;
}

std::string JsonValue::text() const { return restore_bytes(raw_text()); }

bool JsonValue::flag() const {
  bool set = false;
  if (present_ && element_.get(set) != simdjson::SUCCESS) reject("true or false");
  return set;
}

uint64_t JsonValue::count() const {
  uint64_t number = 0;
  if (present_ && !get_integer(element_, number)) reject("a whole number of 0 or more");
  return number;
}

double JsonValue::real() const {
  double number = 0;
  if (present_ && element_.get(number) != simdjson::SUCCESS) reject("a number");
  return number;
}

int64_t JsonValue::integer(int64_t least, int64_t most) const {
  int64_t number = 0;
  if ((present_ && !get_integer(element_, number)) || number < least || number > most)
    reject(fmt::format("a whole number from {} to {}", least, most));
  return number;
}

size_t JsonValue::index_in(std::span<const char* const> words) const {
  if (!present_) return 0;
  const auto found = std::ranges::find(words, raw_text());
  if (found != words.end()) return found - words.begin();
  reject(fmt::format("one of {}", fmt::join(words, ", ")));
}

uint64_t JsonValue::hex() const {
  const std::string_view digits = raw_text();
  uint64_t number = 0;
  // The parser ends its strings with a zero byte.
  if (!digits.starts_with("0x") ||
      read_hex_number(digits.data() + 2, number) != digits.data() + digits.size())
    reject("a hexadecimal number such as \"0x2a\"");
  return number;
}

void JsonValue::hex_bytes(std::span<uint8_t> into) const {
  const std::string_view digits = raw_text();
  if (!present_ || digits.size() != 2 * into.size() || !read_hex_bytes(digits, into))
    reject(fmt::format("{} hexadecimal digits", 2 * into.size()));
}

void JsonValue::value(std::span<uint8_t> into) const {
  if (!is_written_as_number(into.size())) return hex_bytes(into);
  const uint64_t number = hex();
  if (!fits_in(number, into.size())) reject(fmt::format("a value of {} bytes", into.size()));
  std::memcpy(into.data(), &number, into.size());
}

}  // namespace ripwalk::trace
