#include "tests/support/json.h"

#include <nlohmann/json.hpp>
#include <ostream>

#include "model/error.h"
#include "tests/support/files.h"

namespace ripwalk::testing {

Json Json::parse(std::string_view text) {
  try {
    return Json(std::make_shared<nlohmann::json>(nlohmann::json::parse(text)));
  } catch (const nlohmann::json::exception& error) {
    throw Error(error.what() + (" in " + std::string(text.substr(0, 500))));
  }
}

const nlohmann::json& Json::value() const {
  if (!present()) throw Error("a JSON value is missing");
  return *value_;
}

Json Json::operator[](std::string_view key) const {
  if (!present()) return {};
  const auto member = value_->find(key);
  return member == value_->end() ? Json() : part(*member);
}

Json Json::operator[](size_t index) const {
  return index < size() ? part(value_->at(index)) : Json();
}

size_t Json::size() const { return present() ? value_->size() : 0; }

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  if (!present()) return items;
  for (const nlohmann::json& item : *value_) items.push_back(part(item));
  return items;
}

std::vector<std::string> Json::keys() const {
  std::vector<std::string> keys;
  if (!present()) return keys;
  for (auto member = value_->begin(); member != value_->end(); ++member)
    keys.push_back(member.key());
  return keys;
}

std::string Json::text() const { return present() ? value_->get<std::string>() : ""; }
int64_t Json::number() const { return value().get<int64_t>(); }
bool Json::is_true() const { return present() && value_->get<bool>(); }
std::string Json::dump() const { return present() ? value_->dump() : "(absent)"; }

uint64_t Json::hex() const {
  if (!text().starts_with("0x")) throw Error(dump() + " is not a hexadecimal number");
  return std::stoull(text(), nullptr, 16);
}

std::vector<uint8_t> Json::bytes(size_t size) const {
  const auto digits = value().get<std::string>();
  std::vector<uint8_t> bytes;
  if (digits.starts_with("0x")) {
    for (uint64_t rest = hex(); bytes.size() < size; rest >>= 8) bytes.push_back(rest & 0xff);
  } else {
    for (size_t at = 0; at < digits.size(); at += 2)
      bytes.push_back(std::stoi(digits.substr(at, 2), nullptr, 16));
  }
  return bytes;
}

bool Json::operator==(const Json& other) const {
  return present() == other.present() && (!present() || *value_ == *other.value_);
}

std::ostream& operator<<(std::ostream& out, const Json& json) { return out << json.dump(); }

std::vector<Json> parse_jsonl(std::string_view text) {
  std::vector<Json> records;
  for (const std::string& line : lines_of(text)) records.push_back(Json::parse(line));
  return records;
}

}  // namespace ripwalk::testing
