// The bytes of a file or of stdin, decompressed if they begin as zstd does.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "trace/file/decompressor.h"

namespace ripwalk::trace {

// Reading a pipe several times takes a temporary copy of it.
enum class Passes : uint8_t { one, several };

class InputFile {
 public:
  // "-" is stdin.
  InputFile(const std::string& path, Passes passes) : InputFile(StoredBytes(path), passes) {}
  explicit InputFile(StoredBytes stored, Passes passes = Passes::one);

  // Gives what is at hand, which is at least a byte before the end.
  size_t read(std::span<char> into);
  void rewind();

  // Judged by the first four bytes.
  bool opens_like(std::string_view start) const {
    return start.starts_with({opening_.data(), opening_.size()});
  }
  // For reading by position, in place of read(). It takes in the whole of a stream.
  void keep_all();
  StoredBytes& stored() { return stored_; }

  const std::string& name() const { return stored_.name(); }
  bool is_stream() const { return stored_.is_stream(); }
  // The input ended in the middle of a zstd frame.
  bool ended_in_frame() const { return zstd_ && zstd_->was_cut(); }

 private:
  StoredBytes stored_;
  Passes passes_;
  std::array<char, 4> opening_{};  // which a stream gives only once
  size_t opening_size_ = 0;
  uint64_t position_ = 0;
  uint64_t dropped_ = 0;  // of a stream's copy
  std::optional<Decompressor> zstd_;
};

}  // namespace ripwalk::trace
