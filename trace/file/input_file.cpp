#include "trace/file/input_file.h"

#include <algorithm>

namespace ripwalk::trace {

InputFile::InputFile(StoredBytes stored, Passes passes)
    : stored_(std::move(stored)), passes_(passes) {
  for (size_t more = 1; more != 0 && opening_size_ < opening_.size(); opening_size_ += more)
    more = stored_.read(opening_size_, std::span(opening_).subspan(opening_size_));
  if (Decompressor::recognises(opening_)) zstd_.emplace(stored_);
  if (zstd_ || passes == Passes::several) stored_.keep_copy({opening_.data(), opening_size_});
}

void InputFile::keep_all() {
  if (passes_ == Passes::one) stored_.keep_copy({opening_.data(), opening_size_});
}

void InputFile::rewind() {
  position_ = 0;
  if (zstd_) zstd_.emplace(stored_);
}

size_t InputFile::read(std::span<char> into) {
  if (zstd_) {
    if (passes_ == Passes::one && dropped_ < zstd_->frame_start())
      stored_.drop_copy_before(dropped_ = zstd_->frame_start());
    return zstd_->read(into);
  }
  size_t size = 0;
  if (position_ < opening_size_) {
    size = std::min(into.size(), opening_size_ - position_);
    std::copy_n(&opening_[position_], size, into.begin());
  } else {
    size = stored_.read(position_, into);
  }
  position_ += size;
  return size;
}

}  // namespace ripwalk::trace
