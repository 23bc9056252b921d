#include "trace/file/output_file.h"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <cstring>

#include "model/error.h"
#include "trace/file/compressor.h"

namespace ripwalk::trace {
namespace {

using Boundary = Destination::Boundary;

constexpr uint64_t max_margin = 64 << 20;
constexpr uint64_t closing_room = 8 << 10;  // for one more step, and the end
constexpr uint64_t min_capacity = 1 << 10;
constexpr uint64_t max_capacity = 256 << 10;  // it stays in the CPU's cache

uint64_t size_limit_of(const Destination& destination) {
  const uint64_t asked = destination.settings().max_size;
  if (asked == OutputSettings::half_of_the_room) return destination.room_on_disk() / 2;
  return asked == 0 ? UINT64_MAX : asked;
}

}  // namespace

// Room is checked after each buffer or frame is written. So the margin has to hold one more frame
// and the dozen buffers that may be on their way to the compressor, even if none of it shrinks.
OutputFile::OutputFile(OutputSettings settings)
    : destination_(std::move(settings)),
      margin_(std::min(destination_.room() / 4, max_margin)),
      max_size_(size_limit_of(destination_)),
      usual_capacity_(std::clamp(margin_ / 32, min_capacity, max_capacity)) {
  set_buffer(usual_capacity_, 0);
  if (!destination_.wants_compression()) return;
  destination_.never_sleep_in_write();
  compressor_ = std::make_unique<Compressor>(
      [this](std::string_view frame, size_t input_size) {
        deliver(frame, Boundary::end_of_unit);
        in_compressor_ -= input_size;
      },
      margin_ / 4);
}

OutputFile::~OutputFile() {
  if (!started_ && destination_.is_untouched_file()) return;
  try {
    close();
  } catch (const std::exception& error) {
    spdlog::error("{}", error.what());
  }
}

bool OutputFile::is_terminal() const { return ::isatty(descriptor()) != 0; }

void OutputFile::write(std::string_view text) {
  char* const start = reserve(text.size());
  commit(start + text.copy(start, text.size()));
}

void OutputFile::write_whole(std::string_view bytes) {
  if (std::exchange(ended_, true)) return;
  deliver(bytes, Boundary::end_of_unit);
  ended_ = false;
  throw_if_nearly_full("make room, or trace less");
}

void OutputFile::flush() { drain(buffered()); }

void OutputFile::close() {
  send(buffered());
  if (std::exchange(ended_, true)) return;
  if (compressor_) compressor_->finish();
  // Empty output also replaces the file.
  destination_.write(compressor_ ? closing_frame : "", Boundary::end_of_unit);
}

uint64_t OutputFile::headroom() {
  const uint64_t usable = max_size_ - std::min(max_size_ / 16, closing_room);
  const auto left = [&] {
    const uint64_t pending = in_compressor_ + buffered();  // read first, so that none is missed
    return usable - std::min(usable, pending + delivered_);
  };
  // Only compressing what waits tells how much of the room it takes.
  if (left() == 0 && compressor_ && !ended_) {
    flush();
    compressor_->end_frame();
  }
  return left();
}

void OutputFile::require_headroom(uint64_t size) {
  if (headroom() < size)
    throw Error(
        fmt::format("{} would outgrow its limit of {} bytes; trace less, or raise --max-size",
                    name(), max_size_));
}

void OutputFile::make_room(size_t size) {
  const size_t last_line_end = std::string_view(buffer_.data(), buffered()).rfind('\n');
  drain(last_line_end == std::string_view::npos ? buffered() : last_line_end + 1);
  set_buffer(buffered() + size, buffered());
}

void OutputFile::drain(size_t size) {
  const bool ends_line = size != 0 && buffer_[size - 1] == '\n';
  send(size);
  if (ends_line) throw_if_nearly_full("make room, trace less, or write a .rip file");
}

void OutputFile::throw_if_nearly_full(std::string_view advice) {
  if (!nearly_full_ || std::exchange(told_nearly_full_, true)) return;
  next_ = buffer_.data();
  throw Error(fmt::format("{} has almost filled the disk or its size limit; {}", name(), advice));
}

// Passes on the buffer's first `size` bytes, and moves the rest to its front.
void OutputFile::send(size_t size) {
  if (size == 0) return;
  const std::string rest(buffer_.data() + size, next_);
  started_ = true;
  try {
    if (compressor_ && !ended_) {
      in_compressor_ += size;
      buffer_ = compressor_->submit(std::move(buffer_), size);
    } else if (!ended_) {
      deliver({buffer_.data(), size},
              buffer_[size - 1] == '\n' ? Boundary::end_of_unit : Boundary::inside_unit);
    }
  } catch (...) {
    ended_ = true;
    set_buffer(usual_capacity_, 0);
    throw;
  }
  set_buffer(std::max(usual_capacity_, rest.size()), rest.size());
  std::ranges::copy(rest, buffer_.begin());
}

void OutputFile::deliver(std::string_view bytes, Boundary boundary) {
  destination_.write(bytes, boundary);
  delivered_ += bytes.size();
  if (destination_.room() < margin_) nearly_full_ = true;
}

void OutputFile::set_buffer(size_t capacity, size_t used) {
  if (buffer_.size() < capacity) buffer_.resize(capacity);
  next_ = buffer_.data() + used;
  limit_ = buffer_.data() + buffer_.size();
}

}  // namespace ripwalk::trace
