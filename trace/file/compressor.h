// Compresses with zstd on a thread of its own. It writes only whole frames, several a second, so
// the file of a killed run is valid and lacks only the last moment.
#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

namespace ripwalk::trace {

// An empty frame closes the file. So one that seems to end inside a frame, and yet ends with these
// bytes, is damaged rather than cut short.
constexpr std::string_view closing_frame{"\x28\xb5\x2f\xfd\x24\0\x01\0\0\x99\xe9\xd8\x51", 13};

class Compressor {
 public:
  // Called on the compressor's thread. What it throws comes out of a later submit() or finish().
  using FrameWriter = std::function<void(std::string_view frame, size_t input_size)>;

  // A frame ends when it holds `frame_size` bytes of input.
  Compressor(FrameWriter write, size_t frame_size);
  ~Compressor();

  // Takes the first `size` bytes of `buffer`, and gives a spent buffer, perhaps empty, for it.
  std::vector<char> submit(std::vector<char> buffer, size_t size);
  // Waits until all that was submitted is written, or has failed to be.
  void end_frame();
  void finish();

 private:
  struct Chunk {
    std::vector<char> buffer;
    size_t size = 0;
  };

  void compress_all();
  void stop();

  FrameWriter write_;
  size_t frame_size_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Chunk> waiting_;
  std::vector<std::vector<char>> spent_;
  bool ending_frame_ = false;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace ripwalk::trace
