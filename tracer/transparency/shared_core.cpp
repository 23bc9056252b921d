#include "tracer/transparency/shared_core.h"

#include <algorithm>

namespace ripwalk::tracer {

void SharedCore::hide_from(const PendingCall& call) {
  const std::string& name = call.name();
  // /proc/PID/status lists the cores.
  const auto names_status = [](const Argument& path) {
    return path.text && path.text->ends_with("status");
  };
  if (name.starts_with("open") && std::ranges::any_of(call.decoded.call().args, names_status))
    has_opened_status_ = true;
  const bool may_read_status =
      has_opened_status_ && (name.starts_with("read") || name.starts_with("pread") ||
                             name == "copy_file_range" || name == "sendfile");
  if (call.role == Role::clone || call.role == Role::exec || name.ends_with("affinity") ||
      name == "sched_setattr" || name.starts_with("io_uring") || may_read_status)
    sharing_.unpin_all();
}

void SharedCore::tick() {
  constexpr uint32_t ticks_between_moves = 10;
  if (++ticks_ % ticks_between_moves == 0) sharing_.loosen();
}

}  // namespace ripwalk::tracer
