#include "abi/names/type_spelling.h"

#include <algorithm>
#include <cctype>
#include <span>
#include <string>
#include <vector>

namespace ripwalk::abi {
namespace {

using Tokens = std::vector<std::string>;
using Rest = std::span<const std::string>;

bool is_one_of(std::string_view token, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, token) != choices.end();
}

bool is_word(std::string_view token) {
  return std::isalnum(static_cast<unsigned char>(token[0])) || token[0] == '_';
}

bool is_arithmetic(std::string_view word) {
  return is_one_of(word,
                   {"signed", "unsigned", "char", "short", "int", "long", "double", "__int128"});
}

// Empty for any other word.
std::string typedef_meaning(std::string_view word, Architecture architecture) {
  if (is_one_of(word, {"string", "string_view", "istream", "ostream", "iostream", "ifstream",
                       "ofstream", "fstream", "istringstream", "ostringstream", "stringstream"}))
    return "basic_" + std::string(word) + "<char>";
  if (word == "FILE") return "_IO_FILE";
  const bool is_wide = architecture == Architecture::x86_64;
  const std::string sign = word.starts_with('u') || word == "size_t" ? "unsigned " : "signed ";
  if (word.starts_with('u')) word.remove_prefix(1);
  if (word == "int8_t") return sign + "char";
  if (word == "int16_t") return sign + "short";
  if (word == "int32_t") return sign + "int";
  if (word == "int64_t") return sign + (is_wide ? "long" : "long long");
  if (is_one_of(word, {"size_t", "ssize_t", "ptrdiff_t", "intptr_t"}))
    return sign + (is_wide ? "long" : "int");
  return {};
}

std::string_view first_token(std::string_view text) {
  for (const std::string_view whole : {"::", "(anonymous namespace)"})
    if (text.starts_with(whole)) return whole;
  size_t size = 1;
  while (is_word(text) && size < text.size() && is_word(text.substr(size))) ++size;
  return text.substr(0, size);
}

void split(std::string_view text, Architecture architecture, Tokens& tokens) {
  while (!text.empty()) {
    const std::string_view token = first_token(text);
    text.remove_prefix(token.size());
    if ((token == "std" || is_hidden_scope(token)) && text.starts_with("::"))
      text.remove_prefix(2);
    else if (const std::string meaning = typedef_meaning(token, architecture); !meaning.empty())
      split(meaning, architecture, tokens);
    else if (std::isdigit(static_cast<unsigned char>(token[0])))  // 3ul is 3
      tokens.emplace_back(token.substr(0, token.find_first_of("ul")));
    else if (!is_one_of(token, {" ", "struct", "class", "enum", "union", "volatile"}))
      tokens.emplace_back(token);
  }
}

// One token for "long unsigned int" and "unsigned long".
std::string arithmetic_type(Tokens words) {
  if (std::ranges::count(words, "char") == 0) std::erase(words, "signed");
  std::erase(words, "int");
  std::ranges::sort(words);
  std::string type = "int";
  for (const std::string& word : words) type += ' ' + word;
  return type;
}

Tokens with_arithmetic_types_joined(const Tokens& tokens) {
  Tokens joined;
  for (auto token = tokens.begin(); token != tokens.end();) {
    const auto end = std::find_if_not(token, tokens.end(), is_arithmetic);
    joined.push_back(end == token ? *token : arithmetic_type({token, end}));
    token = std::max(end, token + 1);
  }
  return joined;
}

// Puts `const` after what it qualifies, as the demangler does, and drops what is no part of a
// signature: a parameter's name and its own `const`. Every type in the result ends with a comma.
Tokens as_in_a_signature(Tokens tokens) {
  tokens.emplace_back(",");
  Tokens result;
  std::vector<bool> owes_const{false};  // for each open bracket
  for (const std::string& token : tokens) {
    const bool starts_type = result.empty() || is_one_of(result.back(), {",", "<", "("});
    if (token == "const" && starts_type) {
      owes_const.back() = true;
      continue;
    }
    const bool is_outermost = owes_const.size() == 1;
    const bool follows_type =
        !starts_type && (is_word(result.back()) || is_one_of(result.back(), {"*", "&", ">"}));
    if (is_outermost && follows_type && is_word(token) && token != "const") continue;
    if (owes_const.back() && is_one_of(token, {"*", "&", ",", ">", "(", ")"})) {
      owes_const.back() = false;
      result.emplace_back("const");
    }
    if (is_outermost && token == "," && !starts_type && result.back() == "const") result.pop_back();
    if (is_one_of(token, {"<", "("})) owes_const.push_back(false);
    if (is_one_of(token, {">", ")"}) && !is_outermost) owes_const.pop_back();
    result.push_back(token);
  }
  return result;
}

Tokens normal_form(std::string_view text, Architecture architecture) {
  Tokens tokens;
  split(text, architecture, tokens);
  if (tokens == Tokens{"void"}) tokens.clear();
  return as_in_a_signature(with_arithmetic_types_joined(tokens));
}

// What follows the template argument list that is open after the first token.
Rest after_arguments(Rest tokens) {
  int depth = 1;
  for (tokens = tokens.subspan(1); !tokens.empty() && depth > 0; tokens = tokens.subspan(1))
    depth += (tokens[0] == "<") - (tokens[0] == ">");
  return tokens;
}

bool starts_with(Rest tokens, std::string_view first) {
  return !tokens.empty() && tokens[0] == first;
}

bool is_shortened(Rest typed, Rest full) {
  while (!typed.empty() && !full.empty()) {
    if (typed[0] == full[0]) {
      typed = typed.subspan(1);
      full = full.subspan(1);
    } else if (full[0] == "<") {
      full = after_arguments(full);
    } else if (typed[0] == ">" && full[0] == ",") {
      typed = typed.subspan(1);
      full = after_arguments(full);
    } else {  // only a scope may be in the way
      full = full.subspan(1);
      if (starts_with(full, "<")) full = after_arguments(full);
      if (!starts_with(full, "::")) return false;
      full = full.subspan(1);
    }
  }
  return typed.empty() && full.empty();
}

}  // namespace

Match match_types(std::string_view typed, std::string_view full, Architecture architecture) {
  const Tokens typed_form = normal_form(typed, architecture);
  const Tokens full_form = normal_form(full, architecture);
  if (typed_form == full_form) return Match::exact;
  return is_shortened(typed_form, full_form) ? Match::partial : Match::none;
}

}  // namespace ripwalk::abi
