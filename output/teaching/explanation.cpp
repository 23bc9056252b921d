#include "output/teaching/explanation.h"

#include <fmt/format.h>

#include <algorithm>

#include "output/teaching/phrases.h"
#include "x86/flags.h"

namespace ripwalk::output {
namespace {

using namespace x86;
using Kind = Operand::Kind;

// "a, b and c".
std::string listed(const std::vector<std::string>& items) {
  std::string text;
  for (size_t i = 0; i < items.size(); ++i)
    text.append(i == 0 ? "" : i + 1 == items.size() ? " and " : ", ").append(items[i]);
  return text;
}

class Explainer {
 public:
  Explainer(const Instruction& instruction, const Semantics& semantics)
      : instruction_(instruction),
        semantics_(semantics),
        word_(word_size(instruction.architecture)) {
    for (const Operand& operand : semantics_.operands)
      if (operand.visible) visible_.push_back(&operand);
  }

  std::string text() const { return action() + '.' + repetition() + width_note() + flags_note(); }

 private:
  std::string address_of(const Operand& operand) const;
  std::string words_for(const Operand& operand) const;
  std::string words_for(std::string_view placeholder) const;
  std::string filled_in(std::string phrase) const;
  std::string conditional_action() const;
  std::string plain_action() const;
  std::string action() const;
  std::string repetition() const;
  std::string width_note() const;
  std::string flags_note() const;

  const Instruction& instruction_;
  const Semantics& semantics_;
  const uint32_t word_;
  std::vector<const Operand*> visible_;
};

std::string Explainer::address_of(const Operand& operand) const {
  std::string text;
  if (!instruction_.memory.empty() && instruction_.memory.front().segment_base)
    text = register_name(*instruction_.memory.front().segment_base, 0);
  const auto add = [&](std::string_view term) {
    text.append(text.empty() ? "" : "+").append(term);
  };
  if (operand.base) add(operand.base->name);
  if (operand.index) add(operand.index->name);
  if (operand.scale > 1) text += fmt::format("*{}", operand.scale);
  if (text.empty()) return fmt::format("{:#x}", truncate(operand.value, word_));
  return operand.value ? text + fmt::format("{:+#x}", static_cast<int64_t>(operand.value)) : text;
}

std::string Explainer::words_for(const Operand& operand) const {
  constexpr int64_t longest_decimal = 4096;
  switch (operand.kind) {
    case Kind::reg: return std::string(operand.part.name);
    case Kind::address: return address_of(operand);
    case Kind::memory:
      return fmt::format("the {} at {}",
                         operand.size == 1 ? "byte" : fmt::format("{} bytes", operand.size),
                         address_of(operand));
    case Kind::immediate:
      if (const int64_t value = sign_extend(operand.value, std::max<uint32_t>(operand.size, 2));
          value > -longest_decimal && value < longest_decimal)
        return std::to_string(value);
      [[fallthrough]];
    case Kind::target: break;
  }
  return fmt::format("{:#x}", operand.value);
}

std::string Explainer::words_for(std::string_view placeholder) const {
  if (placeholder == "next") return fmt::format("{:#x}", instruction_.next_rip().value);
  if (placeholder == "word")
    return std::to_string(instruction_.memory.empty() ? word_ : instruction_.memory.back().size);
  if (placeholder == "sp") return std::string(general_part(Register::rsp, word_).name);
  if (placeholder == "bp") return std::string(general_part(Register::rbp, word_).name);
  if (placeholder == "ax" || placeholder == "dx") {
    const bool is_sized = !semantics_.operands.empty() && instruction_.mnemonic != "int";
    const uint32_t size = is_sized ? semantics_.operands.front().size : word_;
    if (placeholder == "dx" && size == 1) return "ah";
    return std::string(
        general_part(placeholder == "ax" ? Register::rax : Register::rdx, size).name);
  }
  if (visible_.empty()) return "its operand";
  if (placeholder == "target")
    return (visible_[0]->kind == Kind::target ? "" : "the address in ") + words_for(*visible_[0]);
  const size_t last = visible_.size() - 1;
  const size_t position = placeholder == "b"   ? last
                          : placeholder == "a" ? last - std::min<size_t>(last, 1)
                                               : placeholder.front() - '0';
  return words_for(*visible_[std::min(position, last)]);
}

std::string Explainer::filled_in(std::string phrase) const {
  for (size_t start = 0; (start = phrase.find('{')) != std::string::npos;) {
    const size_t size = phrase.find('}', start) - start;
    phrase.replace(start, size + 1, words_for(phrase.substr(start + 1, size - 1)));
  }
  return phrase;
}

std::string Explainer::conditional_action() const {
  const std::string condition(meaning_of(*instruction_.condition));
  if (instruction_.flow == Flow::conditional) return filled_in("Jumps to {0} if ") + condition;
  if (visible_.size() == 1) return filled_in("Sets {0} to 1 if ") + condition + ", else to 0";
  return filled_in("Copies {1} to {0} if ") + condition;
}

// For the instructions that have no phrase of their own.
std::string Explainer::plain_action() const {
  std::vector<std::string> sources;
  std::vector<std::string> results;
  for (const Operand& operand : semantics_.operands) {
    if (operand.read) sources.push_back(words_for(operand));
    if (operand.written) results.push_back(words_for(operand));
  }
  std::string text = "Runs " + std::string(instruction_.mnemonic);
  if (!sources.empty()) text += " on " + listed(sources);
  if (!results.empty()) text += ", writing " + listed(results);
  return text;
}

std::string Explainer::action() const {
  const std::string_view mnemonic = instruction_.mnemonic;
  if (instruction_.condition) return conditional_action();
  if (mnemonic == "xchg" && instruction_.written.empty()) return phrase_for("nop", 0);
  if (semantics_.is_constant && mnemonic.find("xor") != std::string_view::npos)
    return filled_in("Sets {0} to zero, since any value XORed with itself is zero");
  if (mnemonic == "test" && words_for("0") == words_for("1"))
    return filled_in("Checks whether {0} is zero or negative, and changes only the flags");
  const std::string phrase = phrase_for(mnemonic, visible_.size());
  if (phrase.empty()) return plain_action();
  const bool moves_stack = !visible_.empty() && visible_[0]->kind == Kind::reg &&
                           visible_[0]->part.reg == Register::rsp &&
                           visible_.back()->kind == Kind::immediate &&
                           sign_extend(visible_.back()->value, word_) > 0;
  if (moves_stack && mnemonic == "sub")
    return filled_in(phrase) + ", which makes room on the stack";
  if (moves_stack && mnemonic == "add")
    return filled_in(phrase) + ", which frees room on the stack";
  return filled_in(phrase);
}

std::string Explainer::repetition() const {
  if (instruction_.quirk != Quirk::rep) return {};
  return fmt::format(" It repeats {} times{}.",
                     general_part(Register::rcx, instruction_.address_size).name,
                     semantics_.flags_written ? " at most, until the comparison ends it" : "");
}

std::string Explainer::width_note() const {
  if (visible_.empty() || visible_[0]->kind != Kind::reg || !visible_[0]->written ||
      instruction_.written.empty())
    return {};
  const RegisterPart& part = visible_[0]->part;
  if (!is_general(part.reg) || part.size >= word_) return {};
  const std::string_view whole = general_part(part.reg, word_).name;
  return part.size == 4 ? fmt::format(" Writing {} clears the top half of {}.", part.name, whole)
                        : fmt::format(" The rest of {} stays as it was.", whole);
}

std::string Explainer::flags_note() const {
  std::vector<std::string> names;
  for (const auto& [bit, name] : named_flags)
    if (semantics_.flags_written & ~instruction_.undefined_flags & bit) names.emplace_back(name);
  return names.empty() ? "" : " It updates " + listed(names) + '.';
}

}  // namespace

std::string explain(const DecodedSite& decoded) {
  return Explainer(decoded.instruction, decoded.semantics).text();
}

}  // namespace ripwalk::output
