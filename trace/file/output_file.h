// The buffered file or stream that every writer writes to. A path ending in .zst is compressed.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "trace/file/destination.h"

namespace ripwalk::trace {

class Compressor;

// Any call that writes can throw an Error. If the disk is nearly full, that happens once, between
// two lines: the unfinished line is dropped, and closing lines can still be written. After any
// other failure all further output is dropped in silence.
class OutputFile {
 public:
  explicit OutputFile(OutputSettings settings);
  // Without close(), a file that nothing has reached yet stays as it was.
  ~OutputFile();

  void write(std::string_view text);

  // For binary data, in place of all other writing. A failure leaves the file as it was before.
  void write_whole(std::string_view bytes);
  // For hot writers: fill memory from reserve(), then commit() up to where the text ends.
  // Everything up to limit() may be scribbled on.
  char* reserve(size_t size) {
    if (size > static_cast<size_t>(limit_ - next_)) [[unlikely]]
      make_room(size);
    return next_;
  }
  char* limit() const { return limit_; }
  void commit(char* end) { next_ = end; }

  void flush();
  // Waits until all is written. Nothing may be written afterwards.
  void close();

  // The file can take at least this many more bytes within its `max_size`, and is full at 0.
  // Writers keep to that; nothing here cuts them off.
  uint64_t headroom();
  // For a writer that can't stop sooner: throws if `size` more bytes would be too many.
  void require_headroom(uint64_t size);
  uint64_t max_size() const { return max_size_; }

  // A file exists, and nothing has reached it yet; see OutputSettings::replace_on_request.
  bool keeps_old_contents() const { return destination_.keeps_old_contents(); }
  void allow_replacing() { destination_.allow_replacing(); }

  const std::string& name() const { return destination_.name(); }
  int descriptor() const { return destination_.descriptor(); }
  bool is_terminal() const;

 private:
  size_t buffered() const { return next_ - buffer_.data(); }
  void make_room(size_t size);
  void drain(size_t size);
  void throw_if_nearly_full(std::string_view advice);
  void send(size_t size);
  void deliver(std::string_view bytes, Destination::Boundary boundary);
  void set_buffer(size_t capacity, size_t used);

  Destination destination_;
  uint64_t margin_;  // how much of the disk is left free
  uint64_t max_size_;
  std::atomic<uint64_t> delivered_ = 0;
  std::atomic<uint64_t> in_compressor_ = 0;  // bytes of input
  size_t usual_capacity_;
  std::vector<char> buffer_;
  char* next_ = nullptr;
  char* limit_ = nullptr;
  std::atomic<bool> nearly_full_ = false;
  bool told_nearly_full_ = false;
  bool started_ = false;
  bool ended_ = false;
  std::unique_ptr<Compressor> compressor_;
};

}  // namespace ripwalk::trace
