#include "analysis/origins/spilling_stack.h"

#include <fcntl.h>

#include <cerrno>
#include <filesystem>

#include "model/error.h"

namespace ripwalk::analysis {

void SpillingStack::spill() {
  if (!file_) {
    const std::string folder = std::filesystem::temp_directory_path();
    file_ = Descriptor(::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
    if (!file_)
      throw_errno("can't make a temporary file in " + folder + " (TMPDIR chooses the folder)");
  }
  const auto size = static_cast<ssize_t>(block_.size());
  errno = ENOSPC;  // what a short write means
  if (::pwrite(file_.get(), block_.data(), size, spilled_blocks_ * size) != size)
    throw_errno("can't write a temporary file (TMPDIR chooses the folder)");
  ++spilled_blocks_;
  used_ = 0;
}

void SpillingStack::refill() {
  require(spilled_blocks_ > 0, "no more numbers are popped than were pushed");
  const auto size = static_cast<ssize_t>(block_.size());
  used_ = block_.size();
  if (::pread(file_.get(), block_.data(), size, --spilled_blocks_ * size) != size)
    throw_errno("can't read a temporary file back");
}

}  // namespace ripwalk::analysis
