#include "trace/file/destination.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spdlog/spdlog.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>

#include "model/error.h"
#include "trace/file/precious_file.h"

namespace ripwalk::trace {
namespace {

constexpr mode_t private_mode = 0600;
constexpr int poll_interval_ms = 50;
// A reader that takes less than a pipe holds is as good as stalled.
constexpr uint64_t least_headway = 64 << 10;

// To open one of these anew would lose its position, and empty a file that it appends to.
int standard_stream_named(std::string_view path) {
  if (path == "-" || path == "/dev/stdout" || path == "/dev/fd/1") return STDOUT_FILENO;
  return path == "/dev/stderr" || path == "/dev/fd/2" ? STDERR_FILENO : -1;
}

}  // namespace

Destination::Destination(OutputSettings settings) : settings_(std::move(settings)) {
  descriptor_ =
      settings_.path.empty() ? settings_.default_stream : standard_stream_named(settings_.path);
  if (descriptor_ >= 0) {
    name_ = descriptor_ == STDERR_FILENO ? "standard error" : "standard output";
  } else {
    name_ = settings_.path;
    open_file();
  }
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) throw_errno("can't write to " + name_);
  regular_ = S_ISREG(status.st_mode);
  if (regular_) refuse_if_protected(status.st_dev, status.st_ino);
  const bool is_terminal = ::isatty(descriptor_) != 0;
  can_block_ = !owned_ && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || is_terminal);
  // A terminal that polls as writable may still have room for only a part of a write.
  if (can_block_ && is_terminal && settings_.patience)
    unblocked_terminal_ = Descriptor(::open(fmt::format("/proc/self/fd/{}", descriptor_).c_str(),
                                            O_WRONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK));
  untouched_ = regular_ && owned_;
  keeps_old_contents_ = untouched_ && settings_.replace_on_request && status.st_size > 0;
  if (regular_ && !owned_) size_ = status.st_size;
}

Destination::~Destination() {
  if (created_ && untouched_) ::unlink(name_.c_str());
}

void Destination::open_file() {
  struct stat status{};
  if (::stat(name_.c_str(), &status) == 0 && S_ISREG(status.st_mode))
    refuse_if_protected(status.st_dev, status.st_ino);
  refuse_if_precious(name_);
  constexpr int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
  descriptor_ = ::open(name_.c_str(), flags | O_EXCL, private_mode);
  created_ = descriptor_ >= 0;
  if (!created_ && errno == EEXIST) descriptor_ = ::open(name_.c_str(), flags, private_mode);
  // A named pipe can't be opened before its reader has come.
  while (descriptor_ < 0 && errno == ENXIO && S_ISFIFO(status.st_mode)) {
    if (patience())
      throw Error(fmt::format("nothing has opened the pipe {}; start its reader first", name_));
    ::poll(nullptr, 0, poll_interval_ms);
    descriptor_ = ::open(name_.c_str(), flags & ~O_CREAT);
  }
  if (descriptor_ < 0) throw_errno("can't write to " + name_);
  owned_ = Descriptor(descriptor_);
}

void Destination::refuse_if_protected(uint64_t device, uint64_t inode) const {
  for (const std::string& path : settings_.protected_paths) {
    struct stat status{};
    const int result = path == "-" ? ::fstat(STDIN_FILENO, &status) : ::stat(path.c_str(), &status);
    if (result != 0 || status.st_dev != device || status.st_ino != inode) continue;
    if (created_) ::unlink(name_.c_str());
    throw Error(
        fmt::format("refusing to overwrite {}, which this command reads or runs; name "
                    "another output with -o",
                    path == "-" ? "standard input" : path));
  }
}

void Destination::replace_contents() {
  untouched_ = false;
  if (::fchmod(descriptor_, private_mode) != 0)
    spdlog::warn("can't make {} private: {}", name_, std::strerror(errno));
  if (!created_ && ::ftruncate(descriptor_, 0) != 0) throw_errno("can't write to " + name_);
}

void Destination::write(std::string_view bytes, Boundary boundary) {
  if (keeps_old_contents_) {
    held_back_ += bytes;
    return;
  }
  if (untouched_) {
    replace_contents();
    write_all(std::exchange(held_back_, {}));
  }
  write_all(bytes);
  if (boundary == Boundary::end_of_unit) whole_size_ = size_;
}

void Destination::write_all(std::string_view bytes) {
  while (!bytes.empty()) {
    // O_NONBLOCK would also reach a program that shares the stream. But a pipe that polls as
    // writable takes PIPE_BUF bytes without blocking.
    const bool careful = can_block_ && (polls_ || patience());
    if (careful) wait_until_writable();
    const ssize_t written =
        ::write(careful && unblocked_terminal_ ? unblocked_terminal_.get() : descriptor_,
                bytes.data(), careful ? std::min<size_t>(bytes.size(), PIPE_BUF) : bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
      size_ += written;
    } else if (errno == EAGAIN) {
      wait_until_writable();
    } else if (errno != EINTR) {
      fail();
    }
  }
}

std::optional<std::chrono::milliseconds> Destination::patience() const {
  return settings_.patience ? settings_.patience() : std::nullopt;
}

void Destination::wait_until_writable() {
  if (size_ - size_at_headway_ >= least_headway) {
    size_at_headway_ = size_;
    waited_ = {};
  }
  pollfd request{.fd = descriptor_, .events = POLLOUT};
  for (bool is_ready = ::poll(&request, 1, 0) > 0; !is_ready;) {
    const auto limit = patience();
    if (limit && waited_ >= *limit)
      throw Error(fmt::format("{} has been blocked for {:g} s; read it, or write to a file with -o",
                              name_, std::chrono::duration<double>(*limit).count()));
    const Clock::time_point start = Clock::now();
    is_ready = ::poll(&request, 1, poll_interval_ms) > 0;
    // Time in which ripwalk was stopped, as by Ctrl-Z, is not the reader's fault.
    if (limit)
      waited_ += std::min<Clock::duration>(Clock::now() - start,
                                           std::chrono::milliseconds(2 * poll_interval_ms));
  }
}

void Destination::fail() {
  const int cause = errno;
  if (cause == EPIPE)
    throw Error(fmt::format("the reader of {} closed the pipe; -o FILE keeps it all", name_));
  if (regular_ && owned_) std::ignore = ::ftruncate(descriptor_, static_cast<off_t>(whole_size_));
  const bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
  throw Error(fmt::format("can't write to {}: {}{}", name_, std::strerror(cause),
                          full ? "; make room on the disk, or write elsewhere with -o" : ""));
}

uint64_t Destination::room_on_disk() const {
  struct statvfs disk{};
  // A file system without a size, such as ramfs, reports no blocks at all.
  if (!regular_ || ::fstatvfs(descriptor_, &disk) != 0 || disk.f_blocks == 0) return UINT64_MAX;
  return disk.f_bavail * disk.f_frsize;
}

uint64_t Destination::room() const {
  uint64_t room = room_on_disk();
  if (!regular_) return room;
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    room = std::min(room, limit.rlim_cur - std::min(limit.rlim_cur, size_));
  return room;
}

}  // namespace ripwalk::trace
