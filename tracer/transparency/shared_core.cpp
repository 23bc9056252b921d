#include "tracer/transparency/shared_core.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace ripwalk::tracer {
namespace {

bool set_cores(pid_t tid, const cpu_set_t& cores) {
  return sched_setaffinity(tid, sizeof cores, &cores) == 0;
}

// Empty if the kernel won't say.
cpu_set_t cores_of(pid_t tid) {
  cpu_set_t cores{};
  sched_getaffinity(tid, sizeof cores, &cores);
  return cores;
}

cpu_set_t only(int core) {
  cpu_set_t cores{};
  CPU_SET(core, &cores);
  return cores;
}

bool is_same(const cpu_set_t& a, const cpu_set_t& b) { return CPU_EQUAL(&a, &b); }

// The kernel remembers a set that was asked for, and would keep the thread off cores that its
// cpuset gains later. So it is first asked for all.
void restore(pid_t tid, const cpu_set_t& own) {
  cpu_set_t all;
  std::memset(&all, 0xff, sizeof all);
  if (!set_cores(tid, all) || !is_same(cores_of(tid), own)) set_cores(tid, own);
}

}  // namespace

SharedCore::SharedCore() : ripwalks_own_(cores_of(0)) {}

SharedCore::~SharedCore() {
  unpin_all();
  loosen();
}

void SharedCore::pin_other(pid_t tid) {
  if (std::exchange(may_move_, false)) return;
  if (core_ < 0) {
    core_ = sched_getcpu();
    if (core_ >= 0) set_cores(0, only(core_));
  }
  latest_ = tid;
  const auto known = pinned_.find(tid);
  if (core_ < 0 || (known != pinned_.end() && known->second.core == core_)) return;
  unpin(tid);
  const cpu_set_t own = cores_of(tid);
  if (CPU_ISSET(core_, &own) && set_cores(tid, only(core_))) pinned_[tid] = {own, core_};
  latest_ = tid;
}

void SharedCore::unpin(pid_t tid) {
  const auto found = pinned_.find(tid);
  // Someone else may have chosen its cores meanwhile.
  if (found != pinned_.end() && is_same(cores_of(tid), only(found->second.core)))
    restore(tid, found->second.own);
  forget(tid);
}

void SharedCore::unpin_all() {
  while (!pinned_.empty()) unpin(pinned_.begin()->first);
  latest_ = 0;
}

void SharedCore::forget(pid_t tid) {
  pinned_.erase(tid);
  latest_ = 0;
}

void SharedCore::loosen() {
  if (std::exchange(core_, -1) >= 0) restore(0, ripwalks_own_);
  may_move_ = true;
  latest_ = 0;
}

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
    unpin_all();
}

void SharedCore::tick() {
  constexpr uint32_t ticks_between_moves = 10;
  if (++ticks_ % ticks_between_moves == 0) loosen();
}

}  // namespace ripwalk::tracer
