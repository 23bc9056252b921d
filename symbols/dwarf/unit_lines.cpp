// The part of Unit that reads the line table.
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
const SourcePath* Unit::path(const char* recorded) {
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

SourcePosition Unit::position_at(ElfAddress address) {
  Dwarf_Line* const row = dwarf_getsrc_die(root_.raw(), address.value);
  int line = 0;
  if (!row || dwarf_lineno(row, &line) != 0 || line <= 0) return {};
  return {path(dwarf_linesrc(row, nullptr, nullptr)), static_cast<uint64_t>(line)};
}

SourcePosition Unit::definition_of(const Die& die) {
  return position(die, DW_AT_decl_file, DW_AT_decl_line);
}

// dwarf_decl_file won't do: it takes DWARF 5's file 0 for none.
SourcePosition Unit::position(const Die& die, unsigned file_attribute, unsigned line_attribute) {
  auto file = die.attribute(file_attribute);
  Dwarf_Word index = 0;
  Dwarf_Die owner;  // with link-time optimisation, another unit than this
  Dwarf_Files* files = nullptr;
  if (!file || dwarf_formudata(&*file, &index) != 0 ||
      !dwarf_cu_die(file->cu, &owner, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr) ||
      dwarf_getsrcfiles(&owner, &files, nullptr) != 0)
    return {};
  return {path(dwarf_filesrc(files, index, nullptr, nullptr)),
          die.number(line_attribute).value_or(0)};
}

std::vector<Unit::Row> Unit::statements_in(std::string_view file) {
  Dwarf_Lines* rows = nullptr;
  size_t count = 0;
  if (dwarf_getsrclines(root_.raw(), &rows, &count) != 0) return {};

  const std::string wanted = resolve("", file);
  std::unordered_map<const char*, bool> verdicts;
  const auto is_wanted = [&](const char* recorded) {
    const auto [entry, is_new] = verdicts.try_emplace(recorded);
    if (is_new && recorded) {
      const SourcePath& source = *path(recorded);
      entry->second = source.shown == file || path_ends_with(resolve("", source.full), wanted);
    }
    return entry->second;
  };

  std::vector<Row> found;
  for (size_t index = 0; index < count; ++index) {
    Dwarf_Line* const row = dwarf_onesrcline(rows, index);
    bool is_statement = false, is_end = false;
    int line = 0;
    Dwarf_Addr address = 0;
    dwarf_linebeginstatement(row, &is_statement);
    dwarf_lineendsequence(row, &is_end);
    dwarf_lineno(row, &line);
    dwarf_lineaddr(row, &address);
    if (is_statement && !is_end && line > 0 && is_wanted(dwarf_linesrc(row, nullptr, nullptr)))
      found.push_back({{address}, static_cast<uint64_t>(line)});
  }
  return found;
}

}  // namespace ripwalk::symbols
