#include "trace/jsonl/step_scanner.h"

#include <algorithm>
#include <cstring>

#include "trace/json/hex.h"
#include "trace/json/json_text.h"
#include "trace/jsonl/vocabulary.h"

namespace ripwalk::trace {
namespace {

// Finds a register by its name, up to the closing quote, with one probe.
class RegisterKeys {
 public:
  struct Key {
    uint64_t name = 0;
    Register reg{};
    uint8_t size = 0;  // 0 for an empty slot
  };

  // A name whose slot is taken is simply left to the parser.
  RegisterKeys() {
    for (const uint32_t vector_size : {64, 32, 16}) {
      for (size_t i = 0; i < register_count; ++i) {
        const Register reg = Register::rax + i;
        const uint64_t name = packed(register_name(reg, vector_size));
        Key& key = keys_[slot_of(name)];
        if (key.size == 0) key = {name, reg, static_cast<uint8_t>(register_size(reg, vector_size))};
      }
    }
  }

  // Moves `text` past the name.
  const Key* find(const char*& text) const {
    constexpr uint64_t each_byte = 0x0101010101010101;
    uint64_t name = 0;
    std::memcpy(&name, text, sizeof name);
    const uint64_t unquoted = name ^ '"' * each_byte;
    const uint64_t quotes = (unquoted - each_byte) & ~unquoted & 0x80 * each_byte;
    const size_t size = std::countr_zero(quotes | uint64_t{1} << 63) / 8;
    name &= (uint64_t{1} << 8 * size) - 1;
    const Key& key = keys_[slot_of(name)];
    if (key.name != name || key.size == 0 || text[size - 1] == '\0') return nullptr;
    text += size;
    return &key;
  }

 private:
  static uint64_t packed(std::string_view name) {
    uint64_t word = 0;
    std::memcpy(&word, name.data(), std::min(name.size(), sizeof word));
    return word;
  }
  // The multiplier gives each of today's names a slot of its own.
  static size_t slot_of(uint64_t name) { return name * 0x9d643c25fbb230bb >> 54; }

  std::array<Key, 1024> keys_{};
};

const RegisterKeys& register_keys() {
  static const RegisterKeys keys;
  return keys;
}

}  // namespace

// Nothing that it takes holds white space, so it never passes the end of the line.
class StepScanner::Cursor {
 public:
  explicit Cursor(std::string_view line) : at_(line.data()), end_(at_ + line.size()) {}

  template <size_t Size>
  bool take(const char (&literal)[Size]) {
    if (std::memcmp(at_, literal, Size - 1) != 0) return false;
    at_ += Size - 1;
    return true;
  }

  bool take_text(std::string_view text) {
    if (!rest().starts_with(text)) return false;
    at_ += text.size();
    return true;
  }

  // Up to eight digits, without a leading zero.
  bool decimal(uint32_t& value) {
    const char* const start = at_;
    for (value = 0; *at_ >= '0' && *at_ <= '9'; ++at_) value = value * 10 + (*at_ - '0');
    return at_ - start == 1 || (at_ > start && at_ - start <= 8 && *start != '0');
  }

  bool hex(uint64_t& value) {
    at_ = read_hex_number(at_, value);
    return at_ != nullptr;
  }

  bool hex_bytes(std::span<uint8_t> into) {
    if (!read_hex_bytes(rest(), into)) return false;
    at_ += 2 * into.size();
    return true;
  }

  // A string's contents, up to the first byte that JSON might not mean as it stands.
  std::string_view plain_text() {
    const char* const start = at_;
    while (at_ < end_ && is_plain_in_json(*at_)) ++at_;
    return {start, at_};
  }

  const RegisterKeys::Key* register_key() { return register_keys().find(at_); }
  std::string_view rest() const { return {at_, end_}; }

 private:
  const char* at_;
  const char* end_;
};

[[gnu::flatten]] bool StepScanner::scan(std::string_view line, ThreadNumber thread,
                                        Catalog::ImageNumber image) {
  Cursor text(line);
  uint32_t number = 0;
  if (!text.take(R"({"type":"insn","thread":)") || !text.decimal(number) ||
      ThreadNumber{number} != thread || !text.take(R"(,"depth":)"))
    return false;
  const bool negative = text.take("-");
  if (!text.decimal(number) || !text.take(",")) return false;
  static_assert(max_depth >= 99'999'999);

  Address rip;
  if (Cursor ahead = text; !ahead.take(R"("rip":"0x)") || !ahead.hex(rip.value)) return false;
  Catalog::Entry* const entry = catalog_.recent(image, rip);
  if (!entry || !text.take_text(entry->text)) return false;

  draft_.clear();
  draft_.site = &entry->site;
  draft_.depth = negative ? -static_cast<int32_t>(number) : static_cast<int32_t>(number);
  if (text.take(R"(,"regs":{)") && !scan_registers(text)) return false;
  if (text.take(R"(,"reads":[)") && !scan_accesses(text, *entry, Kind::reads)) return false;
  draft_.read_count = draft_.accesses.size();
  if (text.take(R"(,"writes":[)") && !scan_accesses(text, *entry, Kind::writes)) return false;
  draft_.taken = text.take(R"(,"taken":true)");
  if (!draft_.taken) text.take(R"(,"taken":false)");
  if (text.rest() != "}") return false;
  draft_.add_to(batch_);
  return true;
}

bool StepScanner::scan_registers(Cursor& text) {
  size_t count = 0;
  do {
    const RegisterKeys::Key* const key = text.take("\"") ? text.register_key() : nullptr;
    if (!key || (count != 0 && key->reg <= draft_.registers[count - 1].reg)) return false;
    RegisterValue& value = draft_.registers[count++];
    value.reg = key->reg;
    value.size = key->size;
    if (!text.take(R"(":")") || !scan_value(text, value.value, value.size)) return false;
  } while (text.take(","));
  draft_.used_registers = count;
  return text.take("}");
}

bool StepScanner::scan_accesses(Cursor& text, Catalog::Entry& entry, Kind kind) {
  do {
    Access& access = draft_.accesses.emplace_back();
    if (!text.take(R"({"addr":"0x)") || !text.hex(access.address.value) ||
        !text.take(R"(","size":)") || !text.decimal(access.size) || access.size == 0 ||
        access.size > max_access_size || access.range().end < access.address)
      return false;
    access.has_old = kind == Kind::writes && text.take(R"(,"old":")");
    if (access.has_old && !scan_value(text, access.old, access.size)) return false;
    access.has_value = text.take(R"(,"value":")");
    if (access.has_value && !scan_value(text, access.value, access.size)) return false;
    access.on_stack = text.take(R"(,"stack":true)");
    if (text.take(R"(,"var":")")) {
      const std::string_view name = text.plain_text();
      if (!text.take("\"")) return false;
      access.var = catalog_.name(entry, name);
    }
    if (!text.take("}")) return false;
  } while (text.take(","));
  return text.take("]");
}

bool StepScanner::scan_value(Cursor& text, Datum& value, uint32_t size) {
  const bool sound = is_written_as_number(size)
                         ? text.take("0x") && text.hex(value.word) && fits_in(value.word, size)
                         : text.hex_bytes(room_for(value, size, batch_));
  return sound && text.take("\"");
}

}  // namespace ripwalk::trace
