#include "abi/names/function_name.h"

#include <algorithm>
#include <cctype>

namespace ripwalk::abi {
namespace {

constexpr size_t npos = std::string_view::npos;
constexpr std::string_view operator_word = "operator";

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) || c == '_'; }

bool is_operator(std::string_view text) {
  return text.starts_with(operator_word) && text.size() > operator_word.size() &&
         !is_word_character(text[operator_word.size()]);
}

std::string without_spaces(std::string_view text) {
  std::string rest(text);
  std::erase(rest, ' ');
  return rest;
}

// The position of the bracket that the one at `end` closes.
size_t opening_bracket(std::string_view text, size_t end, char open) {
  int depth = 0;
  for (size_t at = end + 1; at-- > 0;) {
    depth += (text[at] == text[end]) - (text[at] == open);
    if (depth == 0) return at;
  }
  return npos;
}

// How a character changes the depth of brackets. The end of "->" closes none.
int nesting_at(std::string_view text, size_t at) {
  if (std::string_view("<([{").find(text[at]) != npos) return 1;
  if (at > 0 && text.substr(at - 1, 2) == "->") return 0;
  return std::string_view(">)]}").find(text[at]) != npos ? -1 : 0;
}

// Rust's "f::<T>" becomes "f<T>", "<Type>::f" "Type::f", and "<Type as Trait>::f"
// "Type<as Trait>::f", so that a method is in the scope of its type.
std::string in_cxx_spelling(std::string_view text) {
  std::string spelled(text);
  int depth = 0;
  for (size_t at = 0; text.starts_with('<') && at < text.size(); ++at) {
    depth += nesting_at(text, at);
    if (depth == 0 || (depth == 1 && text.substr(at).starts_with(" as "))) {
      spelled.replace(at, 1, depth == 0 ? "" : "<").erase(0, 1);
      break;
    }
  }
  for (size_t at = 0; (at = spelled.find("::<", at)) != npos;) spelled.erase(at, 2);
  return spelled;
}

}  // namespace

FunctionName::FunctionName(std::string_view text) {
  // Go's "pkg.(*T).f" and "f()::Local::g" have brackets that are no parameter list.
  const size_t close = text.rfind(')');
  const size_t open = close == npos ? npos : opening_bracket(text, close, '(');
  if (open != npos && text.find_first_of(".:>", close) == npos &&
      !text.substr(0, open).ends_with(operator_word)) {
    parameters_ = text.substr(open + 1, close - open - 1);
    is_const_ = text.find("const", close) != npos;
    text = text.substr(0, open);
  }
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  is_rooted_ = text.starts_with("::");
  const std::string spelled = in_cxx_spelling(text);
  const size_t result_size = split_scopes(spelled);
  qualified_name_ = spelled == text ? text.substr(result_size) : text;  // Rust's show no result
}

size_t FunctionName::split_scopes(std::string_view text) {
  size_t name_start = 0;
  size_t start = 0;
  const auto end_part = [&](size_t end) {
    const std::string_view part = text.substr(start, end - start);
    // Leaves out "[abi:cxx11]", and the parameters of a function that is a scope.
    const size_t name_end = part.find_first_of(part.find('.') == npos ? "<[(" : "<", 1);
    const size_t arguments = part.find('<', 1);
    add_part(part.substr(0, name_end), arguments == npos ? "" : part.substr(arguments));
  };
  int depth = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::string_view rest = text.substr(at);
    if (at == start && is_operator(rest)) {
      const size_t arguments =
          rest.ends_with('>') ? opening_bracket(rest, rest.size() - 1, '<') : 0;
      const size_t name_end = arguments > operator_word.size() ? arguments : npos;
      add_part(rest.substr(0, name_end), name_end == npos ? "" : rest.substr(name_end));
      return name_start;
    }
    depth += nesting_at(text, at);
    if (depth != 0) continue;
    if (rest.starts_with("::")) {
      end_part(at);
      start = ++at + 1;
    } else if (text[at] == ' ' && !rest.starts_with(" const::")) {  // the end of a return type
      parts_.clear();
      name_start = start = at + 1;
    }
  }
  end_part(text.size());
  return name_start;
}

void FunctionName::add_part(std::string_view name, std::string_view template_arguments) {
  if (name.empty() || is_hidden_scope(name)) return;
  parts_.push_back({without_spaces(name), std::string(template_arguments)});
}

Match FunctionName::Part::match(const Part& full, Architecture architecture) const {
  if (name == full.name)
    return template_arguments.empty()
               ? Match::exact
               : match_types(template_arguments, full.template_arguments, architecture);
  // std::string and its kin
  if (!full.name.starts_with("basic_") || !full.name.ends_with(name)) return Match::none;
  const Match meaning = match_types(name, full.name + full.template_arguments, architecture);
  return meaning == Match::none ? Match::none : Match::exact;
}

Match FunctionName::match(const FunctionName& full, Architecture architecture) const {
  if (parts_.empty() || parts_.size() > full.parts_.size()) return Match::none;
  if (is_const_ && !full.is_const_) return Match::none;
  const size_t left_out = full.parts_.size() - parts_.size();
  Match match = left_out == 0 ? Match::exact : is_rooted_ ? Match::none : Match::partial;
  for (size_t index = parts_.size(); match != Match::none && index-- > 0;)
    match = std::min(match, parts_[index].match(full.parts_[left_out + index], architecture));
  // A C symbol doesn't tell its parameters.
  if (match == Match::none || !parameters_ || !full.parameters_) return match;
  return std::min(match, match_types(*parameters_, *full.parameters_, architecture));
}

std::string_view FunctionName::mangled_hint() const {
  for (auto part = parts_.rbegin(); part != parts_.rend(); ++part) {
    std::string_view name = part->name;
    if (name.starts_with('~')) name.remove_prefix(1);
    // Mangling abbreviates these names.
    const bool abbreviated = name == "std" || name == "allocator" || name == "string" ||
                             name.starts_with("basic_") || name.ends_with("stream");
    if (!abbreviated && !name.starts_with(operator_word) &&
        std::ranges::all_of(name, is_word_character))
      return name;
  }
  return {};
}

std::string FunctionName::last_parts(size_t count) const {
  std::string text;
  for (size_t index = parts_.size() - std::min(count, parts_.size()); index < parts_.size();
       ++index)
    text += (text.empty() ? "" : "::") + parts_[index].name;
  return text;
}

}  // namespace ripwalk::abi
