// Says which thread runs next: one at a time, in the order of their numbers, each for a slice that
// is counted in instructions. It makes no system calls, so equal runs get equal schedules.
#pragma once

#include <algorithm>
#include <cstdint>
#include <set>

#include "model/address.h"

namespace ripwalk::tracer {

class Scheduler {
 public:
  explicit Scheduler(uint64_t slice) : slice_(slice) {}

  void add(ThreadNumber thread) { ready_.insert(thread); }
  void remove(ThreadNumber thread) {
    ready_.erase(thread);
    sleepers_.erase(thread);
  }
  // It sleeps in the middle of a step, a burst or a signal's delivery.
  void add_sleeper(ThreadNumber thread) {
    ready_.erase(thread);
    sleepers_.insert(thread);
  }
  const std::set<ThreadNumber>& sleepers() const { return sleepers_; }
  bool has_ready() const { return !ready_.empty(); }

  // Whose turn it is, or was last. A thread in a system call keeps it until it is passed on.
  ThreadNumber current() const { return current_; }
  bool can_go_on() const { return left_ > 0 && ready_.contains(current_); }
  uint64_t left() const { return left_; }

  void spend(uint64_t instructions) { left_ -= std::min(left_, instructions); }
  // For a thread that has run on through the ends of slices, since no other could have had a turn.
  void spend_slices(uint64_t instructions) {
    left_ = instructions <= left_ ? left_ - instructions
                                  : (slice_ - (instructions - left_) % slice_) % slice_;
  }
  uint64_t slice() const { return slice_; }
  bool has_one_ready() const { return ready_.size() == 1 && sleepers_.empty(); }
  void extend() { left_ = std::max<uint64_t>(left_, 1); }
  void renew() { left_ = slice_; }
  void pass_turn() {
    if (ready_.empty()) return;
    const auto next = ready_.upper_bound(current_);
    current_ = next == ready_.end() ? *ready_.begin() : *next;
    renew();
  }

  // Who may have been woken by the system calls since the last change of threads.
  enum class Woken : uint8_t { nobody, all_but_futex_waiters, anybody };
  void note_woken(Woken woken) { woken_ = std::max(woken_, woken); }
  Woken woken() const { return woken_; }
  void forget_woken() { woken_ = Woken::nobody; }

 private:
  uint64_t slice_;
  std::set<ThreadNumber> ready_;
  std::set<ThreadNumber> sleepers_;
  ThreadNumber current_{};
  uint64_t left_ = 0;
  Woken woken_ = Woken::nobody;
};

}  // namespace ripwalk::tracer
