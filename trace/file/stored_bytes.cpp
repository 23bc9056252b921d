#include "trace/file/stored_bytes.h"

#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "model/error.h"

namespace ripwalk::trace {

StoredBytes::StoredBytes(const std::string& path)
    : name_(path == "-" ? "standard input" : path),
      owned_(path == "-" ? -1 : ::open(path.c_str(), O_RDONLY | O_CLOEXEC)),
      descriptor_(path == "-" ? STDIN_FILENO : owned_.get()) {
  if (descriptor_ < 0) throw_errno("can't read " + name_);
  origin_ = ::lseek(descriptor_, 0, SEEK_CUR);
}

StoredBytes StoredBytes::again() const {
  if (in_memory_) return {name_, in_memory_};
  Descriptor file(::fcntl(copy_ ? copy_->descriptor() : descriptor_, F_DUPFD_CLOEXEC, 0));
  if (!file) throw_errno("can't read " + name_);
  return {name_, std::move(file), copy_ ? 0 : origin_};
}

size_t StoredBytes::read(uint64_t position, std::span<char> into) {
  if (in_memory_) return in_memory_->copy(into.data(), into.size(), std::min(position, size()));
  const bool from_stream = is_stream() && position >= streamed_;
  if (from_stream && ended_) return 0;
  require(from_stream || !is_stream() || copy_, "a stream that is read twice was opened for that");
  const auto offset = static_cast<off_t>(position);
  const ssize_t size = TEMP_FAILURE_RETRY(
      from_stream ? ::read(descriptor_, into.data(), into.size())
      : copy_     ? ::pread(copy_->descriptor(), into.data(), into.size(), offset)
                  : ::pread(descriptor_, into.data(), into.size(), origin_ + offset));
  if (size < 0) throw_errno("can't read " + name_);
  if (from_stream) {
    streamed_ += size;
    ended_ = size == 0;
    if (copy_) add_to_copy(into.first(size));
  }
  return size;
}

uint64_t StoredBytes::size() {
  if (in_memory_) return in_memory_->size();
  if (!is_stream()) return std::max<int64_t>(::lseek(descriptor_, 0, SEEK_END) - origin_, 0);
  for (std::vector<char> buffer(1 << 16); read(streamed_, buffer) != 0;) continue;
  return streamed_;
}

void StoredBytes::keep_copy(std::span<const char> so_far) {
  if (!is_stream()) return;
  copy_.emplace();
  add_to_copy(so_far);
}

void StoredBytes::drop_copy_before(uint64_t position) {
  if (copy_)
    ::fallocate(copy_->descriptor(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                static_cast<off_t>(position));
}

void StoredBytes::add_to_copy(std::span<const char> bytes) {
  if (::write(copy_->descriptor(), bytes.data(), bytes.size()) != std::ssize(bytes))
    throw Error("no room for a temporary copy of " + name_ + "; give a file, or set TMPDIR");
}

}  // namespace ripwalk::trace
