#include "analysis/values/formula.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>
#include <vector>

#include "abi/functions/words.h"
#include "x86/bits.h"

namespace ripwalk::analysis {
namespace {

using Binary = uint64_t (*)(uint64_t, uint64_t);

int64_t with_sign(uint64_t value) { return static_cast<int64_t>(value); }

Binary binary_operator(std::string_view word) {
  using U = uint64_t;
  static const std::map<std::string_view, Binary> operators = {
      {"+", [](U a, U b) { return a + b; }},
      {"-", [](U a, U b) { return a - b; }},
      {"*", [](U a, U b) { return a * b; }},
      {"&", [](U a, U b) { return a & b; }},
      {"|", [](U a, U b) { return a | b; }},
      {"^", [](U a, U b) { return a ^ b; }},
      {"udiv", [](U a, U b) { return a / b; }},
      {"umod", [](U a, U b) { return a % b; }},
      {"div", [](U a, U b) -> U { return b == ~U{0} ? -a : with_sign(a) / with_sign(b); }},
      {"mod", [](U a, U b) -> U { return b == ~U{0} ? 0 : with_sign(a) % with_sign(b); }},
      {"<<", [](U a, U b) -> U { return b < 64 ? a << b : 0; }},
      {">>>", [](U a, U b) -> U { return b < 64 ? a >> b : 0; }},
      {">>", [](U a, U b) -> U { return with_sign(a) >> std::min<U>(b, 63); }},
      {"==", [](U a, U b) -> U { return a == b; }},
      {"!=", [](U a, U b) -> U { return a != b; }},
      {"<", [](U a, U b) -> U { return with_sign(a) < with_sign(b); }},
      {"<=", [](U a, U b) -> U { return with_sign(a) <= with_sign(b); }},
      {">", [](U a, U b) -> U { return with_sign(a) > with_sign(b); }},
      {">=", [](U a, U b) -> U { return with_sign(a) >= with_sign(b); }}};
  const auto found = operators.find(word);
  return found == operators.end() ? nullptr : found->second;
}

// The number that follows `stem`, if that is all of the word.
template <typename Number = uint64_t>
std::optional<uint64_t> number_after(std::string_view stem, std::string_view word, int base = 10) {
  if (!word.starts_with(stem)) return std::nullopt;
  Number number = 0;
  const char* const end = word.data() + word.size();
  const auto read = std::from_chars(word.data() + stem.size(), end, number, base);
  return read.ec == std::errc() && read.ptr == end ? std::optional<uint64_t>(number) : std::nullopt;
}

class Evaluation {
 public:
  explicit Evaluation(const FormulaInputs& inputs) : inputs_(inputs) {}

  std::optional<uint64_t> run(std::string_view formula) {
    for (const std::string_view word : abi::words_of(formula)) {
      if (skipped_ > 0)
        --skipped_;
      else
        take(word);
    }
    const uint64_t result = pop();
    return has_failed_ ? std::nullopt : std::optional(result);
  }

 private:
  void push(std::optional<uint64_t> value) {
    has_failed_ |= !value;
    stack_.push_back(value.value_or(0));
  }
  uint64_t pop() {
    has_failed_ |= stack_.empty();
    if (stack_.empty()) return 0;
    const uint64_t top = stack_.back();
    stack_.pop_back();
    return top;
  }

  // Puts back the top `count` values in this order, in which 0 is the topmost.
  void shuffle(size_t count, std::initializer_list<size_t> order) {
    std::vector<uint64_t> taken;
    while (taken.size() < count) taken.push_back(pop());
    for (const size_t index : order) push(taken[index]);
  }

  void take(std::string_view word) {
    const auto size_after = [&](std::string_view stem) {
      const std::optional<uint64_t> size = number_after(stem, word);
      return size && *size >= 1 && *size <= 8 ? *size : 0;
    };
    if (const Binary apply = binary_operator(word)) {
      const uint64_t right = pop();
      const bool divides_by_zero = right == 0 && (word.ends_with("div") || word.ends_with("mod"));
      return push(divides_by_zero ? std::nullopt : std::optional(apply(pop(), right)));
    }
    if (word == "neg") return push(-pop());
    if (word == "not") return push(~pop());
    if (word == "abs") {
      const uint64_t value = pop();
      return push(with_sign(value) < 0 ? -value : value);
    }
    if (word == "drop") return shuffle(1, {});
    if (word == "dup") return shuffle(1, {0, 0});
    if (word == "swap") return shuffle(2, {0, 1});
    if (word == "over") return shuffle(2, {1, 0, 1});
    if (word == "rot") return shuffle(3, {0, 2, 1});
    if (const size_t size = size_after("sx")) return push(x86::sign_extend(pop(), size));
    if (const size_t size = size_after("zx")) return push(x86::truncate(pop(), size));
    if (const size_t size = size_after("load")) return push(inputs_.load({pop()}, size));

    if (const auto count = number_after("skip", word))
      skipped_ = *count;
    else if (const auto unless_zero = number_after("if", word))
      skipped_ = pop() != 0 ? *unless_zero : 0;
    else if (const auto hexadecimal = number_after("0x", word, 16))
      push(hexadecimal);
    else if (const auto decimal = number_after<int64_t>("", word))
      push(decimal);
    else
      push(inputs_.named(word));
  }

  const FormulaInputs& inputs_;
  std::vector<uint64_t> stack_;
  uint64_t skipped_ = 0;
  bool has_failed_ = false;
};

}  // namespace

std::optional<uint64_t> evaluate(std::string_view formula, const FormulaInputs& inputs) {
  return Evaluation(inputs).run(formula);
}

}  // namespace ripwalk::analysis
