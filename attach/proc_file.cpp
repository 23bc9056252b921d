#include "attach/proc_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <charconv>
#include <climits>

namespace ripwalk::attach {

Descriptor open_thread_file(pid_t tid, std::string_view name, int flags) {
  std::array<char, 64> path{};
  fmt::format_to_n(path.data(), path.size() - 1, "/proc/{0}/task/{0}/{1}", tid, name);
  return Descriptor(open(path.data(), flags | O_CLOEXEC));
}

ProcFile::ProcFile(const Descriptor& file) {
  std::array<char, 16384> block;
  for (ssize_t size = 0;
       (size = pread(file.get(), block.data(), block.size(), std::ssize(text_))) > 0;)
    text_.append(block.data(), block.data() + size);
}

ProcFile::ProcFile(pid_t tid, std::string_view name)
    : ProcFile(open_thread_file(tid, name, O_RDONLY)) {}

std::string_view ProcFile::field(std::string_view key) const {
  for (size_t at = 0; (at = text().find(key, at + 1)) != std::string_view::npos;) {
    if (text_[at - 1] != '\n') continue;
    std::string_view rest = text().substr(at + key.size());
    return without_indent(take(rest, '\n'));
  }
  return {};
}

std::string proc_path(pid_t tid, std::string_view name) {
  return fmt::format("/proc/{}/{}", tid, name);
}

std::string descriptor_path(pid_t tid, int descriptor) {
  return fmt::format("/proc/{}/fd/{}", tid, descriptor);
}

std::string read_link(const std::string& path) {
  std::array<char, PATH_MAX> target;
  return {target.data(), static_cast<size_t>(std::max<ssize_t>(
                             0, readlink(path.c_str(), target.data(), target.size())))};
}

std::string_view take(std::string_view& text, char separator) {
  const std::string_view part = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), part.size() + 1));
  return part;
}

std::string_view without_indent(std::string_view text) {
  return text.substr(std::min(text.size(), text.find_first_not_of(" \t")));
}

uint64_t parse_number(std::string_view text, int base) {
  uint64_t value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value, base);
  return value;
}

std::string true_path(std::string_view shown, uint64_t inode) {
  constexpr std::string_view deleted = " (deleted)";
  constexpr std::string_view newline = "\\012";
  std::string path(shown);
  if (path.ends_with(deleted)) path.resize(path.size() - deleted.size());
  for (size_t at = 0; (at = path.find(newline, at)) != std::string::npos;)
    path.replace(at, newline.size(), 1, '\n');
  const bool is_literal = path != shown && inode && inode_of(std::string(shown)) == inode;
  return is_literal ? std::string(shown) : path;
}

std::optional<struct statx> cached_status_of(const std::string& path) {
  struct statx file{};
  if (statx(AT_FDCWD, path.c_str(), AT_STATX_DONT_SYNC, STATX_INO, &file) != 0) return std::nullopt;
  return file;
}

uint64_t inode_of(const std::string& path) {
  const auto file = cached_status_of(path);
  return file ? file->stx_ino : 0;
}

}  // namespace ripwalk::attach
