#include "output/file/input_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "model/error.h"

namespace ripwalk::output {
namespace {

bool starts_zstd(std::span<const char> bytes) {
  uint32_t magic = 0;
  std::memcpy(&magic, bytes.data(), std::min(bytes.size(), sizeof magic));
  return magic == ZSTD_MAGICNUMBER ||
         (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

}  // namespace

void InputFile::FreeContext::operator()(ZSTD_DCtx* context) const { ZSTD_freeDCtx(context); }

InputFile::InputFile(const std::string& path, Passes passes)
    : name_(path == "-" ? "standard input" : path),
      owned_(path == "-" ? -1 : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)),
      descriptor_(path == "-" ? STDIN_FILENO : owned_.get()) {
  if (descriptor_ < 0) throw_errno("can't read " + name_);
  origin_ = ::lseek(descriptor_, 0, SEEK_CUR);
  if (origin_ < 0 && passes == Passes::several) copy_.emplace();
  stored_.resize(ZSTD_DStreamInSize());
  start();
}

void InputFile::rewind() {
  require(origin_ >= 0 || copy_, "a stream that is read twice was opened for that");
  position_ = 0;
  start();
}

void InputFile::start() {
  size_t size = 0;
  for (size_t more = 1; more != 0 && size < sizeof(uint32_t); size += more)
    more = read_stored(std::span(stored_).subspan(size));
  unused_ = std::span(stored_).first(size);
  zstd_.reset(starts_zstd(unused_) ? ZSTD_createDCtx() : nullptr);
  // zstd --long makes frames that need more than the default allows.
  if (zstd_)
    ZSTD_DCtx_setParameter(zstd_.get(), ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  in_frame_ = false;
}

size_t InputFile::read(std::span<char> into) {
  if (zstd_) return decompress(into);
  if (unused_.empty()) return read_stored(into);
  const size_t size = std::min(into.size(), unused_.size());
  std::copy_n(unused_.begin(), size, into.begin());
  unused_ = unused_.subspan(size);
  return size;
}

size_t InputFile::read_stored(std::span<char> into) {
  const bool from_stream = origin_ < 0 && position_ >= copied_;
  if (from_stream && ended_) return 0;
  const ssize_t size = TEMP_FAILURE_RETRY(
      from_stream ? ::read(descriptor_, into.data(), into.size())
      : copy_     ? ::pread(copy_->descriptor(), into.data(), into.size(), position_)
                  : ::pread(descriptor_, into.data(), into.size(), origin_ + position_));
  if (size < 0) throw_errno("can't read " + name_);
  position_ += size;
  if (from_stream) ended_ = size == 0;
  if (from_stream && copy_) {
    if (::write(copy_->descriptor(), into.data(), size) != size)
      throw Error("no room for a temporary copy of " + name_ + "; give a file, or set TMPDIR");
    copied_ = position_;
  }
  return size;
}

size_t InputFile::decompress(std::span<char> into) {
  ZSTD_outBuffer output{into.data(), into.size(), 0};
  while (true) {
    ZSTD_inBuffer input{unused_.data(), unused_.size(), 0};
    const size_t wanted = ZSTD_decompressStream(zstd_.get(), &output, &input);
    if (ZSTD_isError(wanted))
      throw Error(fmt::format("{}: can't decompress it: {}", name_, ZSTD_getErrorName(wanted)));
    if (input.pos != 0 || output.pos != 0) in_frame_ = wanted != 0;
    unused_ = unused_.subspan(input.pos);
    if (output.pos != 0) return output.pos;
    if (unused_.empty()) unused_ = std::span(stored_).first(read_stored(stored_));
    if (unused_.empty()) return 0;
  }
}

}  // namespace ripwalk::output
