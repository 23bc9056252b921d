// The file or stream that output ends up in: opened with care, and written without buffering.
#pragma once

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/descriptor.h"

namespace ripwalk::trace {

// How long a reader may keep output waiting as things stand; nothing for as long as it likes. It is
// asked again and again during a wait, on any thread.
using Patience = std::function<std::optional<std::chrono::milliseconds>()>;

struct OutputSettings {
  std::string path;  // "-" is stdout, and none is `default_stream`
  int default_stream = STDOUT_FILENO;
  std::vector<std::string> protected_paths;  // inputs and the program; "-" is stdin
  Patience patience;
  // A file that holds something is replaced only after allow_replacing(), or not at all.
  bool replace_on_request = false;
  // What OutputFile::headroom() counts down from; 0 is no limit.
  static constexpr uint64_t half_of_the_room = UINT64_MAX;
  uint64_t max_size = 0;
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
  // What was written before this has waited in memory.
  void allow_replacing() { keeps_old_contents_ = false; }
  bool keeps_old_contents() const { return keeps_old_contents_; }
  // For a writer that no signal will interrupt.
  void never_sleep_in_write() { polls_ = true; }

  // How many more bytes the disk allows, and the file size limit too; the maximum for a stream.
  uint64_t room_on_disk() const;
  uint64_t room() const;
  // Nothing has been written yet, and writing would replace a file.
  bool is_untouched_file() const { return untouched_; }
  const OutputSettings& settings() const { return settings_; }
  int descriptor() const { return descriptor_; }
  const std::string& name() const { return name_; }
  bool wants_compression() const { return settings_.always_compress || name_.ends_with(".zst"); }

 private:
  using Clock = std::chrono::steady_clock;

  void open_file();
  void refuse_if_protected(uint64_t device, uint64_t inode) const;
  void replace_contents();
  std::optional<std::chrono::milliseconds> patience() const;
  void write_all(std::string_view bytes);
  void wait_until_writable();
  [[noreturn]] void fail();

  OutputSettings settings_;
  std::string name_;
  Descriptor owned_;
  Descriptor unblocked_terminal_;
  int descriptor_ = -1;
  bool regular_ = false;
  bool can_block_ = false;
  bool polls_ = false;
  bool created_ = false;
  bool untouched_ = false;
  std::atomic<bool> keeps_old_contents_ = false;
  std::string held_back_;
  Clock::duration waited_{};  // since the reader last made headway, at this size
  uint64_t size_at_headway_ = 0;
  uint64_t size_ = 0;
  uint64_t whole_size_ = 0;
};

}  // namespace ripwalk::trace
