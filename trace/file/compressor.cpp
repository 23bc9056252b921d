#include "trace/file/compressor.h"

#include <zstd.h>

#include <chrono>
#include <memory>
#include <string>
#include <utility>

#include "model/error.h"
#include "trace/signals_blocked.h"

namespace ripwalk::trace {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int level = 1;
constexpr size_t max_waiting = 8;
constexpr auto max_frame_age = std::chrono::milliseconds(250);

// One zstd frame after another, each built in memory.
class FrameBuilder {
 public:
  FrameBuilder() {
    if (!context_) throw Error("out of memory for compressing the output");
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, level);
    // The tracer waits for the compression, so its core has time for a share of that too.
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_nbWorkers, 2);
  }

  void add(std::string_view bytes) {
    if (input_size_ == 0) opened_ = Clock::now();
    input_size_ += bytes.size();
    ZSTD_inBuffer input{bytes.data(), bytes.size(), 0};
    while (input.pos < input.size) compress(input, ZSTD_e_continue);
  }

  // The result is valid until the next call.
  std::string_view close() {
    ZSTD_inBuffer nothing{};
    while (compress(nothing, ZSTD_e_end) != 0) continue;
    input_size_ = 0;
    return {output_.data(), std::exchange(output_size_, 0)};
  }

  size_t input_size() const { return input_size_; }
  Clock::time_point due() const { return (input_size_ ? opened_ : Clock::now()) + max_frame_age; }

 private:
  size_t compress(ZSTD_inBuffer& input, ZSTD_EndDirective directive) {
    output_.resize(std::max(output_.size(), output_size_ + ZSTD_CStreamOutSize()));
    ZSTD_outBuffer output{output_.data(), output_.size(), output_size_};
    const size_t unflushed = ZSTD_compressStream2(context_.get(), &output, &input, directive);
    if (ZSTD_isError(unflushed))
      throw Error(std::string("can't compress the output: ") + ZSTD_getErrorName(unflushed));
    output_size_ = output.pos;
    return unflushed;
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::vector<char> output_;
  size_t output_size_ = 0;
  size_t input_size_ = 0;
  Clock::time_point opened_;
};

}  // namespace

Compressor::Compressor(FrameWriter write, size_t frame_size)
    : write_(std::move(write)), frame_size_(frame_size) {
  const SignalsBlocked blocked;
  thread_ = std::thread([this] {
    try {
      compress_all();
    } catch (...) {
      const std::lock_guard lock(mutex_);
      failure_ = std::current_exception();
      changed_.notify_all();
    }
  });
}

Compressor::~Compressor() { stop(); }

std::vector<char> Compressor::submit(std::vector<char> buffer, size_t size) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return waiting_.size() < max_waiting || failure_; });
  if (failure_) std::rethrow_exception(failure_);
  waiting_.push_back({std::move(buffer), size});
  changed_.notify_all();
  if (spent_.empty()) return {};
  std::vector<char> spent = std::move(spent_.back());
  spent_.pop_back();
  return spent;
}

void Compressor::end_frame() {
  std::unique_lock lock(mutex_);
  ending_frame_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&] { return !ending_frame_ || failure_; });
}

void Compressor::finish() {
  stop();
  if (failure_) std::rethrow_exception(failure_);
}

void Compressor::stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void Compressor::compress_all() {
  FrameBuilder frame;
  Chunk chunk;
  for (bool last = false; !last;) {
    bool is_awaited = false;
    {
      std::unique_lock lock(mutex_);
      if (!chunk.buffer.empty()) spent_.push_back(std::exchange(chunk, {}).buffer);
      changed_.wait_until(lock, frame.due(),
                          [&] { return !waiting_.empty() || ending_frame_ || stopping_; });
      if (!waiting_.empty()) {
        chunk = std::move(waiting_.front());
        waiting_.pop_front();
        changed_.notify_all();
      }
      last = stopping_ && waiting_.empty();
      is_awaited = ending_frame_ && waiting_.empty();
    }
    frame.add({chunk.buffer.data(), chunk.size});
    const size_t size = frame.input_size();
    const bool ripe = last || is_awaited || size >= frame_size_ || Clock::now() >= frame.due();
    if (ripe && size != 0) write_(frame.close(), size);
    if (is_awaited) {
      const std::lock_guard lock(mutex_);
      ending_frame_ = false;
      changed_.notify_all();
    }
  }
}

}  // namespace ripwalk::trace
