#include "analysis/diff/own_path.h"

#include <algorithm>
#include <cctype>
#include <ranges>

#include "analysis/machine/process_state.h"

namespace ripwalk::analysis::diff {
namespace {

std::array<std::string_view, 3> spellings_of_path(const Header& header) {
  const std::string_view called = header.argv.empty() ? header.program : header.argv[0];
  return {header.program, called, file_name(called)};
}

bool has_word_at(std::string_view text, size_t at, std::string_view word) {
  const auto is_letter = [&](size_t i) {
    return i < text.size() && std::isalnum(static_cast<unsigned char>(text[i]));
  };
  return !word.empty() && text.substr(at).starts_with(word) && !is_letter(at - 1) &&
         !is_letter(at + word.size());
}

}  // namespace

bool have_same_arguments(const Both<Header>& headers) {
  return std::ranges::equal(headers[0].argv | std::views::drop(1),
                            headers[1].argv | std::views::drop(1));
}

bool differ_only_in_own_path(Both<std::string_view> texts, const Both<const Header*>& headers) {
  const auto in_a = spellings_of_path(*headers[0]);
  const auto in_b = spellings_of_path(*headers[1]);
  Both<size_t> at{};
  while (at[0] < texts[0].size() && at[1] < texts[1].size()) {
    size_t i = 0;
    while (i < in_a.size() &&
           !(has_word_at(texts[0], at[0], in_a[i]) && has_word_at(texts[1], at[1], in_b[i])))
      ++i;
    if (i < in_a.size())
      at = {at[0] + in_a[i].size(), at[1] + in_b[i].size()};
    else if (texts[0][at[0]++] != texts[1][at[1]++])
      return false;
  }
  return at[0] == texts[0].size() && at[1] == texts[1].size();
}

bool pass_own_path(const Both<const Call*>& calls, const Both<const Header*>& headers) {
  bool any = false;
  for (size_t i = 0; i < std::min(calls[0]->args.size(), calls[1]->args.size()); ++i) {
    const std::optional<std::string>& a = calls[0]->args[i].text;
    const std::optional<std::string>& b = calls[1]->args[i].text;
    if (!a || !b || a == b) continue;
    if (!differ_only_in_own_path({*a, *b}, headers)) return false;
    any = true;
  }
  return any;
}

}  // namespace ripwalk::analysis::diff
