// The bytes of a file or of stdin, decompressed if they begin as zstd does.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/scratch_file.h"

struct ZSTD_DCtx_s;

namespace ripwalk::output {

// Reading a pipe several times takes a temporary copy of it.
enum class Passes : uint8_t { one, several };

class InputFile {
 public:
  // "-" is stdin.
  InputFile(const std::string& path, Passes passes);

  // Gives what is at hand, which is at least a byte before the end.
  size_t read(std::span<char> into);
  void rewind();

  const std::string& name() const { return name_; }
  // The input ended in the middle of a zstd frame.
  bool ended_in_frame() const { return in_frame_; }

 private:
  struct FreeContext {
    void operator()(ZSTD_DCtx_s* context) const;
  };

  void start();
  size_t read_stored(std::span<char> into);
  size_t decompress(std::span<char> into);

  std::string name_;
  Descriptor owned_;
  int descriptor_;
  int64_t origin_;  // where a seekable input starts, else -1
  std::optional<ScratchFile> copy_;
  uint64_t position_ = 0;
  uint64_t copied_ = 0;
  bool ended_ = false;  // a stream has; a terminal would go on after that

  std::unique_ptr<ZSTD_DCtx_s, FreeContext> zstd_;
  std::vector<char> stored_;
  std::span<char> unused_;  // of stored_
  bool in_frame_ = false;
};

}  // namespace ripwalk::output
