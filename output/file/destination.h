// The file or stream that output ends up in: opened with care, and written without buffering.
#pragma once

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/descriptor.h"

namespace ripwalk::output {

struct OutputSettings {
  std::string path;  // "-" is stdout, and none is `default_stream`
  int default_stream = STDOUT_FILENO;
  std::vector<std::string> protected_paths;  // inputs and the program; "-" is stdin
  // A write fails once it has made no headway for this long.
  std::optional<std::chrono::milliseconds> block_limit;
  // Once a signal handler has set this, the limit is a second.
  const std::atomic<bool>* impatient = nullptr;
  bool always_compress = false;  // else only a path that ends in .zst is
};

class Destination {
 public:
  // A file that exists stays as it is until the first write.
  explicit Destination(OutputSettings settings);
  // Removes a file that was created and never written.
  ~Destination();

  // If this throws, a file is left ending with the last write that ended a unit.
  enum class Boundary : uint8_t { inside_unit, end_of_unit };
  void write(std::string_view bytes, Boundary boundary);
  // For a writer that no signal will interrupt.
  void never_sleep_in_write() { polls_ = true; }

  // How many more bytes the disk and the file size limit allow; the maximum for a stream.
  uint64_t room() const;
  // Nothing has been written yet, and writing would replace a file.
  bool is_untouched_file() const { return untouched_; }
  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  bool wants_compression() const { return settings_.always_compress || name_.ends_with(".zst"); }

 private:
  using Clock = std::chrono::steady_clock;

  void open_file();
  void refuse_if_protected(uint64_t device, uint64_t inode) const;
  void replace_contents();
  std::optional<std::chrono::milliseconds> patience() const;
  void wait_until_writable(Clock::time_point since) const;
  [[noreturn]] void fail();

  OutputSettings settings_;
  std::string name_;
  Descriptor owned_;
  int descriptor_ = -1;
  bool regular_ = false;
  bool can_block_ = false;
  bool polls_ = false;
  bool created_ = false;
  bool untouched_ = false;
  uint64_t size_ = 0;
  uint64_t whole_size_ = 0;
};

}  // namespace ripwalk::output
