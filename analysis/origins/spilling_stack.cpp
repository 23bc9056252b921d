#include "analysis/origins/spilling_stack.h"

#include <cerrno>

#include "model/error.h"

namespace ripwalk::analysis {

void SpillingStack::spill() {
  if (!file_) file_.emplace();
  const auto size = static_cast<ssize_t>(block_.size());
  errno = ENOSPC;  // what a short write means
  if (::pwrite(file_->descriptor(), block_.data(), size, spilled_blocks_ * size) != size)
    throw_errno("can't write a temporary file (TMPDIR chooses the folder)");
  ++spilled_blocks_;
  used_ = 0;
}

void SpillingStack::refill() {
  require(spilled_blocks_ > 0, "no more numbers are popped than were pushed");
  const auto size = static_cast<ssize_t>(block_.size());
  used_ = block_.size();
  if (::pread(file_->descriptor(), block_.data(), size, --spilled_blocks_ * size) != size)
    throw_errno("can't read a temporary file back");
}

}  // namespace ripwalk::analysis
