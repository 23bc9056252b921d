// The part of lookup.h that suggests what a mistyped name was meant to be.
#include <numeric>
#include <set>

#include "abi/names/clones.h"
#include "abi/names/function_name.h"
#include "symbols/binary.h"
#include "symbols/demangle.h"
#include "symbols/lookup.h"

namespace ripwalk::symbols {
namespace {

constexpr size_t max_suggestions = 3;

// Edits from one to the other, where swapping two neighbours is one and case doesn't count.
size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return std::tolower(static_cast<uint8_t>(a[i])) == std::tolower(static_cast<uint8_t>(b[j]));
  };
  std::vector<size_t> older(b.size() + 1), last(b.size() + 1), row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 0; i < a.size(); ++i) {
    older.swap(last);
    last.swap(row);
    row[0] = i + 1;
    for (size_t j = 0; j < b.size(); ++j) {
      row[j + 1] = std::min({row[j] + 1, last[j + 1] + 1, last[j] + !same(i, j)});
      if (i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j))
        row[j + 1] = std::min(row[j + 1], older[j - 1] + 1);
    }
  }
  return row.back();
}

// A name that holds all that was typed ranks after those that are a few edits away.
std::optional<size_t> nearness(std::string_view typed, std::string_view name) {
  const size_t tolerance = std::clamp<size_t>(typed.size() / 3, 1, 3);
  const size_t size_difference =
      std::max(typed.size(), name.size()) - std::min(typed.size(), name.size());
  if (size_difference <= tolerance)
    if (const size_t distance = edit_distance(typed, name); distance <= tolerance) return distance;
  if (typed.size() >= 4 && name.find(typed) != std::string_view::npos)
    return tolerance + size_difference;
  return std::nullopt;
}

}  // namespace

std::vector<std::string> near_names(std::span<const LoadedFile* const> files,
                                    std::string_view name) {
  const abi::FunctionName parsed(name.substr(0, name.find('@')));  // as in puts@plt
  const std::string typed = parsed.last_parts(1);
  std::set<std::tuple<size_t, size_t, std::string>> ranked;
  for (size_t index = 0; index < files.size(); ++index) {
    for (const Symbol& symbol : files[index]->binary().symbols().all()) {
      if (!symbol.is_code || abi::is_piece(symbol.name)) continue;
      const std::string full = demangle(abi::without_clone_suffix(symbol.name));
      const abi::FunctionName candidate(full);
      // With the name right, it is the scope or the parameters that the user needs to see.
      if (const auto distance = nearness(typed, candidate.last_parts(1)))
        ranked.emplace(*distance, index,
                       *distance == 0 ? full : candidate.last_parts(candidate.part_count()));
    }
  }
  std::vector<std::string> names;
  for (const auto& [distance, index, text] : ranked)
    if (names.size() < max_suggestions && std::ranges::count(names, text) == 0)
      names.push_back(text);
  return names;
}

}  // namespace ripwalk::symbols
