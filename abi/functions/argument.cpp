#include "abi/functions/argument.h"

#include <algorithm>
#include <array>

namespace ripwalk::abi {
namespace {

// Reads in small pieces, since most strings are short.
void read_text(Argument& argument, const MemoryReader& memory, size_t max_text) {
  std::array<uint8_t, 256> piece{};
  std::string text;
  bool ended = false;
  while (!ended && text.size() <= max_text) {
    const auto got = std::span(piece).first(memory.read({argument.value + text.size()}, piece));
    const auto end = std::ranges::find(got, 0);
    text.append(got.begin(), end);
    ended = end != got.end();
    if (got.size() < piece.size()) break;
  }
  if (text.empty() && !ended) return;
  argument.text_cut = !ended || text.size() > max_text;
  argument.text = text.substr(0, max_text);
}

}  // namespace

Argument make_argument(ArgumentType type, uint64_t raw) {
  Argument argument{raw, type};
  if (type == ArgumentType::int32 || type == ArgumentType::float32) argument.value &= 0xffffffff;
  if (type == ArgumentType::character) argument.value &= 0xff;
  return argument;
}

Argument read_argument(ArgumentType type, uint64_t raw, const MemoryReader& memory,
                       size_t max_text) {
  Argument argument = make_argument(type, raw);
  if (type == ArgumentType::string && raw != 0) read_text(argument, memory, max_text);
  return argument;
}

}  // namespace ripwalk::abi
