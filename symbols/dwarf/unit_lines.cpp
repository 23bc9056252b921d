// The part of Unit that gives files and lines.
#include <filesystem>

#include "symbols/dwarf/unit.h"

namespace ripwalk::symbols {
namespace {

std::string resolve(std::string_view folder, std::string_view path) {
  return (std::filesystem::path(folder) / path).lexically_normal();
}

bool path_ends_with(std::string_view path, std::string_view end) {
  return path.ends_with(end) && (path.size() == end.size() || path.rbegin()[end.size()] == '/');
}

}  // namespace

// libdw puts the compiler's working folder before a file in it, whether or not the user did.
const SourcePath* Unit::path(const Die& owner, uint64_t index) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(owner.raw(), &files, nullptr) != 0) return nullptr;
  const char* const recorded = dwarf_filesrc(files, index, nullptr, nullptr);
  if (!recorded) return nullptr;
  const auto [entry, is_new] = paths_.try_emplace(recorded);
  if (!is_new) return &entry->second;

  const std::string folder(root_.text(DW_AT_comp_dir));
  const std::string_view main_file = tree().name();
  std::string_view shown = recorded;
  const bool in_folder = !folder.empty() && shown.starts_with(folder + '/');
  const std::string_view relative = in_folder ? shown.substr(folder.size() + 1) : shown;
  if (resolve(folder, relative) == resolve(folder, main_file))
    shown = main_file;
  else if (!main_file.starts_with('/'))
    shown = relative;
  entry->second = {std::string(shown), std::filesystem::path(folder) / relative};
  return &entry->second;
}

std::vector<LineRow> Unit::line_rows() const {
  return read_line_table(line_section_, root_.number(DW_AT_stmt_list).value_or(UINT64_MAX));
}

SourcePosition Unit::position_at(ElfAddress address) {
  if (!lines_) {
    std::vector<RangeIndex<std::pair<uint32_t, uint32_t>>::Entry> entries;
    for (const LineRow& row : line_rows()) entries.push_back({row.code, {row.file, row.line}});
    lines_.emplace(entries);
  }
  const auto* const found = lines_->find(address);
  if (!found) return {};
  const auto [file, line] = *found;
  return {path(root_, file), line};
}

SourcePosition Unit::definition_of(const Die& die) {
  return position(die, DW_AT_decl_file, DW_AT_decl_line);
}

// dwarf_decl_file won't do: it takes DWARF 5's file 0 for none.
SourcePosition Unit::position(const Die& die, unsigned file_attribute, unsigned line_attribute) {
  auto file = die.attribute(file_attribute);
  Dwarf_Word index = 0;
  Dwarf_Die owner;  // with link-time optimisation, another unit than this
  if (!file || dwarf_formudata(&*file, &index) != 0 ||
      !dwarf_cu_die(file->cu, &owner, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr))
    return {};
  return {path(Die(owner), index), die.number(line_attribute).value_or(0)};
}

std::vector<LineRow> Unit::statements_in(std::string_view file) {
  const std::string wanted = resolve("", file);
  std::unordered_map<uint32_t, bool> verdicts;
  const auto is_wanted = [&](uint32_t index) {
    const auto [entry, is_new] = verdicts.try_emplace(index);
    if (const SourcePath* const source = is_new ? path(root_, index) : nullptr)
      entry->second = source->shown == file || path_ends_with(resolve("", source->full), wanted);
    return entry->second;
  };

  std::vector<LineRow> found;
  for (const LineRow& row : line_rows())
    if (row.is_statement && row.line != 0 && is_wanted(row.file)) found.push_back(row);
  std::ranges::sort(found, {}, [](const LineRow& row) { return row.code.start; });
  return found;
}

}  // namespace ripwalk::symbols
