#include "trace/jsonl/record_splitter.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "model/error.h"
#include "model/parsing.h"
#include "model/step.h"
#include "trace/jsonl/valueless_runs.h"

namespace ripwalk::trace {
namespace {

constexpr size_t not_yet = std::string_view::npos;
// A line is longer than this if an access went on past the bytes that have values.
constexpr size_t long_line = 2 * max_valued_bytes;

std::string_view trimmed(std::string_view text) {
  const auto is_space = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  skip_byte_order_mark(text);
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

}  // namespace

std::string_view RecordSplitter::peek(Wait wait) {
  for (; !ended_ || start_ < end_; advance()) {
    size_t size = find("\n", wait);
    if (size == not_yet) break;
    if (size > long_line) [[unlikely]] {
      const std::span line(&buffer_[start_], size);
      std::ranges::fill(line.subspan(join_valueless_runs(line)), ' ');
    }
    std::string_view text = trimmed(buffered().substr(0, size));
    lines_ = 1;
    if (text == "{") [[unlikely]] {
      size = find("\n}", wait);
      if (size == not_yet) break;
      size += 2;
      lines_ = std::ranges::count(buffered().substr(0, size), '\n');
      after_ = start_ + size;
      return trimmed(buffered().substr(0, size));
    }
    after_ = start_ + size + 1;
    if (!text.empty()) return text;
  }
  return {};
}

// Where the terminator starts, or else the input ends.
size_t RecordSplitter::find(std::string_view terminator, Wait wait) {
  for (size_t from = 0;;) {
    const size_t at = terminator.size() == 1 ? buffered().find(terminator[0], from)
                                             : buffered().find(terminator, from);
    if (at != std::string_view::npos) return at;
    if (ended_) return buffered().size();
    if (wait == Wait::no) return not_yet;
    if (terminator.size() == 1 && buffered().size() > long_line && is_buffer_full())
      end_ = start_ + join_valueless_runs({&buffer_[start_], end_ - start_});
    from = buffered().size() - std::min(buffered().size(), terminator.size() - 1);
    fill();
  }
}

void RecordSplitter::fill() {
  if (start_ != 0) std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
  end_ -= std::exchange(start_, 0);
  if (end_ >= max_record_size)
    throw Error(fmt::format("{}: the line is longer than the limit of {} MiB; is this a trace?",
                            place(), max_record_size >> 20));
  // With half of it free, a long line is searched for runs only as often as it doubles.
  if (2 * end_ + padding > buffer_.size())
    buffer_.resize(std::min(2 * (buffer_.size() - padding), max_record_size) + padding);
  const size_t size = input_->read({buffer_.data() + end_, buffer_.size() - padding - end_});
  end_ += size;
  bytes_read_ += size;
  ended_ = size == 0;
  buffer_[end_] = '\n';
}

void RecordSplitter::rewind() {
  input_->rewind();
  start_ = after_ = end_ = 0;
  ended_ = false;
  line_ = 1;
}

std::string RecordSplitter::place() const { return fmt::format("{}:{}", input_->name(), line_); }

}  // namespace ripwalk::trace
