#include "trace/file/decompressor.h"

#include <fmt/format.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "model/error.h"
#include "trace/file/compressor.h"

namespace ripwalk::trace {
namespace {

// Each of ripwalk's own frames fits. A longer one is decoded twice: to check it, and to use it.
constexpr size_t piece_size = 24 << 20;

}  // namespace

bool Decompressor::recognises(std::span<const char> opening) {
  uint32_t magic = 0;
  std::memcpy(&magic, opening.data(), std::min(opening.size(), sizeof magic));
  return magic == ZSTD_MAGICNUMBER ||
         (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

Decompressor::Decompressor(StoredBytes& stored)
    : stored_(stored),
      context_(ZSTD_createDCtx(), ZSTD_freeDCtx),
      input_(ZSTD_DStreamInSize()),
      piece_(std::make_unique_for_overwrite<char[]>(piece_size)) {
  if (!context_) throw Error("out of memory for decompressing " + stored_.name());
  // zstd --long makes frames that need more than the default allows.
  ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                         ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
}

size_t Decompressor::read(std::span<char> into) {
  while (ready_.empty() && !ended_) {
    if (in_frame_)
      decode_piece();
    else
      start_frame();
  }
  const size_t size = std::min(into.size(), ready_.size());
  std::copy_n(ready_.begin(), size, into.begin());
  ready_ = ready_.subspan(size);
  return size;
}

void Decompressor::start_frame() {
  frame_start_ = position_ - unused_.size();
  decode_piece();
  if (!in_frame_ || !has_checksum()) return;
  while (in_frame_ && !ended_) decode_piece();
  ready_ = {};
  if (ended_) return;
  position_ = frame_start_;
  unused_ = {};
  in_frame_ = true;
}

// Up to the end of the piece, the frame or the input.
void Decompressor::decode_piece() {
  ZSTD_outBuffer output{piece_.get(), piece_size, 0};
  do {
    // zstd holds back the last byte of a frame until it has given out all the rest.
    if (unused_.empty()) {
      unused_ = std::span(input_).first(stored_.read(position_, input_));
      position_ += unused_.size();
      ended_ = unused_.empty();
    }
    if (ended_ && !in_frame_) break;
    ZSTD_inBuffer input{unused_.data(), unused_.size(), 0};
    const size_t wanted = ZSTD_decompressStream(context_.get(), &output, &input);
    if (ZSTD_getErrorCode(wanted) == ZSTD_error_memory_allocation)
      throw Error("out of memory for decompressing " + stored_.name());
    if (ZSTD_isError(wanted)) reject(ZSTD_getErrorName(wanted));
    unused_ = unused_.subspan(input.pos);
    in_frame_ = wanted != 0;
  } while (in_frame_ && !ended_ && output.pos < output.size);
  ready_ = {piece_.get(), output.pos};
  was_cut_ = ended_ && in_frame_;
  if (was_cut_ && ends_with_closing_frame()) reject("a frame runs past the end of the file");
}

// RFC 8878, 3.1.1.1.1: bit 2 of the byte after the magic number.
bool Decompressor::has_checksum() {
  std::array<char, 5> header{};
  stored_.read(frame_start_, header);
  return (header.back() & 4) != 0;
}

bool Decompressor::ends_with_closing_frame() {
  std::array<char, closing_frame.size()> tail{};
  if (position_ >= tail.size()) stored_.read(position_ - tail.size(), tail);
  return std::ranges::equal(tail, closing_frame);
}

void Decompressor::reject(std::string_view problem) const {
  throw Error(fmt::format("{} is damaged: can't decompress it from byte {} on: {}", stored_.name(),
                          frame_start_, problem));
}

}  // namespace ripwalk::trace
