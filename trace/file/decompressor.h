// Reads zstd frames, and gives out nothing of a frame before its checksum has been checked.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "trace/file/stored_bytes.h"

struct ZSTD_DCtx_s;

namespace ripwalk::trace {

class Decompressor {
 public:
  static bool recognises(std::span<const char> opening);

  // It goes back in `stored`, as far as frame_start().
  explicit Decompressor(StoredBytes& stored);

  // Gives at least a byte before the end. Damage is an Error.
  size_t read(std::span<char> into);

  uint64_t frame_start() const { return frame_start_; }
  // The input ended inside a frame. If that was to have a checksum, none of it has been given out.
  bool was_cut() const { return was_cut_; }

 private:
  void start_frame();
  void decode_piece();
  bool has_checksum();
  bool ends_with_closing_frame();
  [[noreturn]] void reject(std::string_view problem) const;

  StoredBytes& stored_;
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> context_;
  std::vector<char> input_;
  std::span<char> unused_;  // of input_
  uint64_t position_ = 0;   // after input_
  std::unique_ptr<char[]> piece_;
  std::span<char> ready_;  // of piece_
  uint64_t frame_start_ = 0;
  bool in_frame_ = false;
  bool ended_ = false;
  bool was_cut_ = false;
};

}  // namespace ripwalk::trace
