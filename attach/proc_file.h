// The text of a file in /proc, and the pieces that its parsers share.
#pragma once

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "model/descriptor.h"

namespace ripwalk::attach {

// Empty if the file can't be read. A small one needs no heap, so a crash handler may read it.
class ProcFile {
 public:
  explicit ProcFile(const Descriptor& file);
  ProcFile(pid_t tid, std::string_view name);

  std::string_view text() const { return {text_.data(), text_.size()}; }
  // The value in a line "key: value", which is not the first line.
  std::string_view field(std::string_view key) const;

 private:
  fmt::basic_memory_buffer<char, 4096> text_;
};

std::string proc_path(pid_t tid, std::string_view name);
std::string descriptor_path(pid_t tid, int descriptor);
// Empty if it can't be read.
std::string read_link(const std::string& path);
// /proc/TID/task/TID/NAME, which is about that thread alone.
Descriptor open_thread_file(pid_t tid, std::string_view name, int flags);

// Takes the text up to the next `separator` off the front.
std::string_view take(std::string_view& text, char separator);
std::string_view without_indent(std::string_view text);
uint64_t parse_number(std::string_view text, int base = 10);

// The kernel marks a deleted file and escapes a newline, but a file may also be called just that.
std::string true_path(std::string_view shown, uint64_t inode);
// It doesn't ask the file system's server, which may be a thread that ripwalk has stopped.
std::optional<struct statx> cached_status_of(const std::string& path);
// 0 if there is no such file.
uint64_t inode_of(const std::string& path);

}  // namespace ripwalk::attach
