#include "output/file/destination.h"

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

namespace ripwalk::output {
namespace {

constexpr mode_t private_mode = 0600;
constexpr int poll_interval_ms = 100;

}  // namespace

Destination::Destination(OutputSettings settings) : settings_(std::move(settings)) {
  if (settings_.path.empty() || settings_.path == "-") {
    descriptor_ = settings_.path.empty() ? settings_.default_stream : STDOUT_FILENO;
    name_ = descriptor_ == STDERR_FILENO ? "standard error" : "standard output";
  } else {
    name_ = settings_.path;
    open_file();
  }
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) throw_errno("can't write to " + name_);
  regular_ = S_ISREG(status.st_mode);
  if (regular_) refuse_if_protected(status.st_dev, status.st_ino);
  can_block_ = S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) || ::isatty(descriptor_) != 0;
  untouched_ = regular_ && owned_;
  if (regular_ && !owned_) size_ = status.st_size;
}

Destination::~Destination() {
  if (created_ && untouched_) ::unlink(name_.c_str());
}

void Destination::open_file() {
  struct stat status{};
  if (::stat(name_.c_str(), &status) == 0 && S_ISREG(status.st_mode))
    refuse_if_protected(status.st_dev, status.st_ino);
  constexpr int flags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
  descriptor_ = ::open(name_.c_str(), flags | O_EXCL, private_mode);
  created_ = descriptor_ >= 0;
  // Opening a named pipe waits for its reader.
  while (descriptor_ < 0 && (errno == EEXIST || (errno == EINTR && !patience())))
    descriptor_ = ::open(name_.c_str(), flags, private_mode);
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
  if (untouched_) replace_contents();
  Clock::time_point last_headway = Clock::now();
  while (!bytes.empty()) {
    // O_NONBLOCK would also reach a program that shares the stream. But a pipe that polls as
    // writable takes PIPE_BUF bytes without blocking.
    const bool careful = can_block_ && (polls_ || patience());
    if (careful) wait_until_writable(last_headway);
    const size_t size = careful ? std::min<size_t>(bytes.size(), PIPE_BUF) : bytes.size();
    const ssize_t written = ::write(descriptor_, bytes.data(), size);
    if (written >= 0) {
      bytes.remove_prefix(written);
      size_ += written;
      last_headway = Clock::now();
    } else if (errno == EAGAIN) {
      wait_until_writable(last_headway);
    } else if (errno != EINTR) {
      fail();
    }
  }
  if (boundary == Boundary::end_of_unit) whole_size_ = size_;
}

std::optional<std::chrono::milliseconds> Destination::patience() const {
  if (settings_.impatient && *settings_.impatient) return std::chrono::seconds(1);
  return settings_.block_limit;
}

void Destination::wait_until_writable(Clock::time_point since) const {
  pollfd request{.fd = descriptor_, .events = POLLOUT};
  while (::poll(&request, 1, poll_interval_ms) <= 0) {
    const auto limit = patience();
    if (limit && Clock::now() - since >= *limit)
      throw Error(fmt::format("{} has been blocked for {:g} s; read it, or write to a file with -o",
                              name_, std::chrono::duration<double>(*limit).count()));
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

uint64_t Destination::room() const {
  uint64_t room = UINT64_MAX;
  if (!regular_) return room;
  struct statvfs disk{};
  // A file system without a size, such as ramfs, reports no blocks at all.
  if (::fstatvfs(descriptor_, &disk) == 0 && disk.f_blocks != 0)
    room = disk.f_bavail * disk.f_frsize;
  rlimit limit{};
  if (::getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY)
    room = std::min(room, limit.rlim_cur - std::min(limit.rlim_cur, size_));
  return room;
}

}  // namespace ripwalk::output
