// JSON as tests read it: with another parser than ripwalk's, behind a header that compiles quickly.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace ripwalk::testing {

// A missing member or element is an absent value, so look-ups can be chained. Asking a value for
// what it is not throws.
class Json {
 public:
  Json() = default;
  static Json parse(std::string_view text);  // throws unless it is valid JSON in valid UTF-8

  bool present() const { return value_ != nullptr; }
  bool has(std::string_view key) const { return (*this)[key].present(); }
  Json operator[](std::string_view key) const;
  Json operator[](size_t index) const;
  size_t size() const;
  std::vector<Json> items() const;
  std::vector<std::string> keys() const;

  std::string text() const;                           // a string; empty if absent
  int64_t number() const;                             // an integer
  bool is_true() const;                               // false if absent
  uint64_t hex() const;                               // "0x2a"
  std::vector<uint8_t> bytes(size_t size = 8) const;  // "0x2a" as `size` bytes, or bare hex
  std::string dump() const;

  bool operator==(const Json& other) const;
  friend std::ostream& operator<<(std::ostream& out, const Json& json);

 private:
  explicit Json(std::shared_ptr<const nlohmann::json> value) : value_(std::move(value)) {}
  Json part(const nlohmann::json& value) const { return Json({value_, &value}); }
  const nlohmann::json& value() const;

  std::shared_ptr<const nlohmann::json> value_;
};

std::vector<Json> parse_jsonl(std::string_view text);

}  // namespace ripwalk::testing
