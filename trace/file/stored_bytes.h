// The bytes of a file or of stdin as they are stored, read by position.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "trace/file/scratch_file.h"

namespace ripwalk::trace {

class StoredBytes {
 public:
  // "-" is stdin.
  explicit StoredBytes(const std::string& path);
  // Bytes that are in memory.
  StoredBytes(std::string name, std::shared_ptr<const std::string> bytes)
      : name_(std::move(name)), descriptor_(-1), origin_(0), in_memory_(std::move(bytes)) {}
  // The same bytes, for another reader. Of a stream, those that have been kept.
  StoredBytes again() const;

  // Gives what is at hand, which is at least a byte before the end. A stream must be read in order,
  // but for what has been kept of it.
  size_t read(uint64_t position, std::span<char> into);
  // From here on a stream is copied to a temporary file. `so_far` is all that has been read.
  void keep_copy(std::span<const char> so_far);
  // Frees the room that the copy takes up to there.
  void drop_copy_before(uint64_t position);

  // A stream is read to its end for this.
  uint64_t size();
  bool is_stream() const { return origin_ < 0; }
  const std::string& name() const { return name_; }

 private:
  StoredBytes(std::string name, Descriptor file, int64_t origin)
      : name_(std::move(name)),
        owned_(std::move(file)),
        descriptor_(owned_.get()),
        origin_(origin) {}

  void add_to_copy(std::span<const char> bytes);

  std::string name_;
  Descriptor owned_;
  int descriptor_;
  int64_t origin_;  // where a seekable input starts, else -1
  std::shared_ptr<const std::string> in_memory_;
  std::optional<ScratchFile> copy_;
  uint64_t streamed_ = 0;
  bool ended_ = false;  // a stream has; a terminal would go on after that
};

}  // namespace ripwalk::trace
