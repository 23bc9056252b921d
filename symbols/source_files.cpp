#include "symbols/source_files.h"

#include "model/parsing.h"
#include "symbols/regular_file.h"

namespace ripwalk::symbols {
namespace {

constexpr uint64_t max_file_size = 64 << 20;
constexpr size_t max_line_size = 1000;

// As for gcc and clang, a line ends at LF, CRLF or CR.
std::vector<std::string_view> split_lines(std::string_view text) {
  skip_byte_order_mark(text);
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : !text.empty());
    lines.push_back(line.substr(0, max_line_size));
  }
  return lines;
}

}  // namespace

const SourceLine* SourceFiles::line(SourcePosition position) {
  if (!position.is_known()) return nullptr;
  const File& source = file(position.file->full);
  if (position.line > source.lines.size()) return nullptr;
  const auto [entry, is_new] = lines_.try_emplace({&source, position.text()});
  if (is_new) entry->second = {entry->first.second, std::string(source.lines[position.line - 1])};
  return &entry->second;
}

const SourceFiles::File& SourceFiles::file(const std::string& path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  File& source = entry->second;
  if (!is_new) return source;
  Descriptor opened = open_regular_file(root_ + path);
  if (!opened && !root_.empty()) opened = open_regular_file(path);
  const uint64_t size = opened ? file_size(opened) : 0;
  if (size > max_file_size) return source;
  source.text.resize(size);
  source.text.resize(read_at(opened, 0, {reinterpret_cast<uint8_t*>(source.text.data()), size}));
  source.lines = split_lines(source.text);
  return source;
}

}  // namespace ripwalk::symbols
