#include "trace/jsonl/valueless_runs.h"

#include <fmt/format.h>

#include <cstring>
#include <optional>
#include <string>

#include "model/parsing.h"
#include "model/step.h"

namespace ripwalk::trace {
namespace {

constexpr std::string_view entry_opening = R"({"addr":"0x)";

struct Entry {
  uint64_t address = 0;
  uint32_t size = 0;
  std::string_view labels;  // "stack" and "var"
};

// Takes `before` and a valueless entry off the text, or else nothing.
std::optional<Entry> take_entry(std::string_view& text, std::string_view before) {
  std::string_view rest = text;
  Entry entry;
  if (!take_prefix(rest, before) || !take_prefix(rest, entry_opening) ||
      !take_digits(rest, entry.address, 16) || !take_prefix(rest, R"(","size":)") ||
      !take_digits(rest, entry.size, 10))
    return std::nullopt;
  const char* const labels = rest.begin();
  take_prefix(rest, R"(,"stack":true)");
  if (take_prefix(rest, R"(,"var":")")) rest.remove_prefix(rest.find('"') + 1);
  entry.labels = {labels, rest.begin()};
  if (!take_prefix(rest, "}")) return std::nullopt;
  text = rest;
  return entry;
}

// The text starts with an entry. Gives what is to replace those that it takes off, if it takes any.
std::string take_run(std::string_view& text) {
  std::string_view rest = text;
  std::optional<Entry> run = take_entry(rest, "");
  if (!run) return "";
  const char* const start = text.begin();
  while (const std::optional<Entry> next = take_entry(rest, ",")) {
    if (next->address != run->address + run->size ||
        uint64_t{run->size} + next->size > max_valueless_size)
      break;
    run->size += next->size;
    text = rest;
  }
  if (text.begin() == start) return "";
  return fmt::format(R"({}{:x}","size":{}{}}})", entry_opening, run->address, run->size,
                     run->labels);
}

}  // namespace

size_t join_valueless_runs(std::span<char> text) {
  std::string_view rest(text.data(), text.size());
  if (!rest.starts_with(R"({"type":"insn")")) return text.size();
  size_t size = 0;
  while (!rest.empty()) {
    const std::string joined = take_run(rest);
    const std::string_view kept =
        joined.empty() ? rest.substr(0, rest.find(entry_opening, 1)) : joined;
    if (joined.empty()) rest.remove_prefix(kept.size());
    std::memmove(&text[size], kept.data(), kept.size());
    size += kept.size();
  }
  return size;
}

}  // namespace ripwalk::trace
