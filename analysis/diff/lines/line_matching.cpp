#include "analysis/diff/lines/line_matching.h"

#include <algorithm>
#include <ranges>

#include "analysis/diff/lines/line_shifts.h"
#include "analysis/machine/process_state.h"

namespace ripwalk::analysis::diff {
namespace {

// A file goes with the one that defines the same functions, or else has the same name.
std::optional<std::string> other_file(const std::string& file, const Listing& own,
                                      const Listing& other) {
  std::map<std::string, size_t> votes;
  for (const auto& [name, function] : own.functions)
    if (const auto twin = other.functions.find(name);
        function.file == file && twin != other.functions.end() && !twin->second.file.empty())
      votes[twin->second.file] += 1;
  for (const std::string& name : std::views::keys(other.files))
    if (file_name(name) == file_name(file)) votes[name] += name == file ? 3 : 2;
  if (votes.empty()) return std::nullopt;
  return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

void match_file(ListedFile& own, Listing& other, const std::string& name) {
  const ListedFile& twins = other.files[name];
  const LineShifts shifts(other.side == 1 ? own : twins, other.side == 1 ? twins : own);
  for (auto& [number, line] : own) {
    if (!line.source && !line.first_run) continue;
    const auto [target, is_missing] = shifts.target_of(line.side, number);
    const ListedLine& twin = other.line(name, target);
    line.counterpart = &twin;
    line.is_lone = is_missing;
    if (shifts.goes_by_text())
      line.is_edited =
          !line.words.empty() && (is_missing || (twin.source && twin.words != line.words));
    else
      line.is_edited = is_missing && !line.shapes.empty();
    line.has_stale_text =
        line.side == 0 && !shifts.goes_by_text() && (is_missing || target != number);
  }
}

using Renaming = std::pair<std::string_view, std::string_view>;

// Empty unless the line differs from its counterpart in nothing but names.
std::set<Renaming> renamings_in(const ListedLine& line) {
  if (!line.is_edited || line.is_lone || line.words.size() != line.counterpart->words.size())
    return {};
  std::set<Renaming> renamings;
  for (size_t i = 0; i < line.words.size(); ++i) {
    const Renaming words = {line.words[i], line.counterpart->words[i]};
    if (words.first == words.second) continue;
    if (!is_identifier(words.first) || !is_identifier(words.second)) return {};
    renamings.insert(words);
  }
  return renamings;
}

// What is renamed changes in at least two lines: where it is declared, and where it is used.
void excuse_renamings(ListedFile& file) {
  std::map<Renaming, size_t> counts;
  for (const ListedLine& line : std::views::values(file))
    for (const Renaming& renaming : renamings_in(line)) ++counts[renaming];
  for (ListedLine& line : std::views::values(file)) {
    const std::set<Renaming> renamings = renamings_in(line);
    if (!renamings.empty())
      line.is_edited =
          std::ranges::any_of(renamings, [&](const Renaming& one) { return counts[one] < 2; });
  }
}

// A compiler may fold a line into others. Running the nearest lines then stands for passing it.
void attach_edits(ListedFile& file) {
  const auto attach = [](auto&& lines, const ListedLine& edit) {
    for (ListedLine& line : lines | std::views::values) {
      if (!line.source) return;
      if (line.shapes.empty()) continue;
      if (!line.edit) line.edit = &edit;
      return;
    }
  };
  for (auto entry = file.begin(); entry != file.end(); ++entry) {
    ListedLine& line = entry->second;
    if (!line.is_edited) continue;
    line.edit = &line;
    if (!line.shapes.empty()) continue;
    attach(std::ranges::subrange(entry, file.end()), line);
    attach(std::ranges::subrange(file.begin(), entry) | std::views::reverse, line);
  }
}

bool have_same_code(const ListedFunction& a, const ListedFunction& b) {
  return a.size == b.size && std::ranges::all_of(a.forms, [&](const auto& form) {
           const auto twin = b.forms.find(form.first);
           return twin == b.forms.end() || twin->second == form.second;
         });
}

// For a function that the other build never enters: it may be inlined there, or have another name.
bool runs_elsewhere(const ListedFunction& function) {
  if (std::ranges::any_of(function.lines, &ListedLine::is_edited)) return true;
  const auto count = std::ranges::count_if(function.lines, [](const ListedLine* line) {
    return line->counterpart && line->counterpart->first_run;
  });
  return 2 * static_cast<size_t>(count) >= function.lines.size() && count != 0;
}

}  // namespace

void match_lines(Both<Listing>& listings) {
  for (Listing& own : listings) {
    Listing& other = listings[1 - own.side];
    for (auto& [name, file] : own.files) {
      if (const auto twin = other_file(name, own, other)) match_file(file, other, *twin);
      excuse_renamings(file);
      attach_edits(file);
    }
    for (auto& [name, function] : own.functions) {
      const auto twin = other.functions.find(name);
      function.is_recompiled = twin == other.functions.end()
                                   ? runs_elsewhere(function)
                                   : !have_same_code(function, twin->second);
    }
  }
}

bool are_compiled_alike(const Both<Listing>& listings) {
  size_t common = 0;
  size_t equal = 0;
  for (const ListedFile& file : std::views::values(listings[0].files))
    for (const ListedLine& line : std::views::values(file)) {
      if (line.shapes.empty() || !line.counterpart || line.counterpart->shapes.empty()) continue;
      ++common;
      equal += line.shapes == line.counterpart->shapes;
    }
  return 3 * equal > 2 * common;
}

}  // namespace ripwalk::analysis::diff
