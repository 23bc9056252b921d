// A bounded queue from one thread to another. Its batches are used again, so they keep their
// memory.
#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <mutex>

namespace ripwalk::trace {

template <typename Batch, size_t size>
class BatchRing {
 public:
  // For the producer: the batch to fill.
  Batch& back() { return batches_[pushed_ % size]; }

  // Hands back() to the consumer, and waits until the next one is free. False once closed.
  bool push() {
    std::unique_lock lock(mutex_);
    ++pushed_;
    changed_.notify_all();
    changed_.wait(lock, [&] { return pushed_ - popped_ < size || is_closed_; });
    return !is_closed_;
  }

  void wait_until_empty() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return popped_ == pushed_; });
  }

  // For the consumer: waits for the oldest batch, which is valid until pop(). Null once closed.
  Batch* front() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return popped_ < pushed_ || is_closed_; });
    return is_closed_ ? nullptr : &batches_[popped_ % size];
  }

  void pop() {
    const std::lock_guard lock(mutex_);
    ++popped_;
    changed_.notify_all();
  }

  // Ends the other thread's wait in push() or front(). Queued batches are dropped.
  void close() {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
    changed_.notify_all();
  }

  // Only after the other thread has been joined.
  void reopen() {
    pushed_ = popped_ = 0;
    is_closed_ = false;
  }

 private:
  std::array<Batch, size> batches_;
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t pushed_ = 0;
  uint64_t popped_ = 0;
  bool is_closed_ = false;
};

}  // namespace ripwalk::trace
