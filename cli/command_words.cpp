#include "cli/command_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "model/error.h"
#include "output/text/terminal.h"

namespace ripwalk::cli {
namespace {

constexpr std::string_view blanks = " \t\n";

bool is_operator(std::string_view word) {
  return std::ranges::count(
             std::array<std::string_view, 8>{"|", "||", "&", "&&", ";", ">", ">>", "2>"}, word) > 0;
}

// POSIX, "Shell Command Language", 2.2 Quoting.
class Splitter {
 public:
  explicit Splitter(std::string_view command) : command_(command), rest_(command) {}

  CommandWords split() {
    CommandWords words;
    while (skip_blanks()) {
      if (const std::string_view name = assigned_name(); !name.empty() && words.argv.empty()) {
        std::erase_if(words.assignments,
                      [&](const std::string& old) { return old.starts_with(name); });
        words.assignments.push_back(word());
        continue;
      }
      if (is_operator(rest_.substr(0, rest_.find_first_of(blanks))))
        refuse("needs a shell; quote the operator if it is an argument, or use sh -c and -f");
      if (rest_.front() != '<') {
        words.argv.push_back(word());
        continue;
      }
      take();
      words.input = skip_blanks() ? word() : "";
      if (words.input.empty()) refuse("has no file after its <");
    }
    if (words.argv.empty()) refuse("names no program");
    return words;
  }

 private:
  bool skip_blanks() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(blanks), rest_.size()));
    return !rest_.empty();
  }

  // With its "=". Empty unless the next word is an assignment, whose name has no quotes.
  std::string_view assigned_name() const {
    const size_t end = std::ranges::find_if_not(
                           rest_, [](unsigned char c) { return std::isalnum(c) || c == '_'; }) -
                       rest_.begin();
    const bool is_name = end > 0 && !std::isdigit(static_cast<unsigned char>(rest_.front()));
    return is_name && rest_.substr(end).starts_with('=') ? rest_.substr(0, end + 1) : "";
  }

  char take() {
    if (rest_.empty()) refuse("ends inside a quote or after a backslash");
    const char c = rest_.front();
    rest_.remove_prefix(1);
    return c;
  }

  std::string word() {
    std::string text;
    while (!rest_.empty() && blanks.find(rest_.front()) == blanks.npos && rest_.front() != '<') {
      const char c = take();
      if (c == '\'' || c == '"')
        add_quoted(text, c);
      else if (c == '\\')
        add_escaped(text);
      else
        text += c;
    }
    return text;
  }

  void add_quoted(std::string& text, char quote) {
    for (char c = take(); c != quote; c = take()) {
      if (quote == '"' && c == '\\' && rest_.find_first_of("$`\"\\\n") == 0)
        add_escaped(text);
      else
        text += c;
    }
  }

  void add_escaped(std::string& text) {
    if (const char c = take(); c != '\n') text += c;
  }

  [[noreturn]] void refuse(std::string_view problem) const {
    throw Error(fmt::format("the command {} {}", output::quoted(command_), problem));
  }

  std::string_view command_;
  std::string_view rest_;
};

}  // namespace

CommandWords split_command(std::string_view command) { return Splitter(command).split(); }

}  // namespace ripwalk::cli
