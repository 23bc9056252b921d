// Cuts an input into the texts of its records: lines, or the blocks that `jq .` makes of them.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "trace/file/input_file.h"

namespace ripwalk::trace {

constexpr size_t max_record_size = 64 << 20;

class RecordSplitter {
 public:
  // This many bytes past a record's text can be read. The first is white space.
  static constexpr size_t padding = 64;

  explicit RecordSplitter(std::unique_ptr<InputFile> input) : input_(std::move(input)) {}

  // The current record, until advance(). It is empty at the end, and with Wait::no also if it
  // isn't in memory yet.
  enum class Wait : uint8_t { no, yes };
  std::string_view peek(Wait wait);
  void advance() {
    start_ = after_;
    line_ += lines_;
  }
  void rewind();

  // The input ends in the current record, without a newline.
  bool is_unterminated() const { return after_ > end_; }
  uint64_t bytes_read() const { return bytes_read_; }
  const InputFile& input() const { return *input_; }
  std::string place() const;  // "file:line"

 private:
  std::string_view buffered() const { return {buffer_.data() + start_, end_ - start_}; }
  bool is_buffer_full() const { return end_ + padding == buffer_.size(); }
  size_t find(std::string_view terminator, Wait wait);
  void fill();

  std::unique_ptr<InputFile> input_;
  std::vector<char> buffer_ = std::vector<char>((256 << 10) + padding);
  size_t start_ = 0;  // of the current record
  size_t after_ = 0;
  size_t end_ = 0;
  bool ended_ = false;
  uint64_t bytes_read_ = 0;  // in all passes
  uint64_t line_ = 1;
  uint64_t lines_ = 0;  // in the current record
};

}  // namespace ripwalk::trace
