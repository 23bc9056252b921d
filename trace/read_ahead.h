// Reads a source on another thread, so that it works while the taker of its events does.
#pragma once

#include <array>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "trace/held_events.h"

namespace ripwalk::trace {

// The source's sites must stay as they are once it has given them.
class ReadAhead : public EventSource {
 public:
  explicit ReadAhead(EventSource& source) : source_(source) {}
  ~ReadAhead() override { stop(); }

  const Event* next() override;
  void rewind() override;
  // Only before the first event, or the first after rewind().
  void allow_packed(bool is_allowed) override;

 private:
  struct alignas(64) Batch {
    HeldEvents events;
    bool is_last = false;
    std::exception_ptr failure;  // that came after its events
  };

  void fill(Batch& batch);
  void fill_all();
  void take_batch();
  void stop();

  EventSource& source_;
  std::array<Batch, 8> ring_;
  const Batch* current_ = nullptr;
  size_t taken_ = 0;  // of its events
  Event event_;
  std::mutex mutex_;
  std::condition_variable changed_;
  uint64_t filled_ = 0;
  uint64_t spent_ = 0;
  bool is_stopping_ = false;
  std::thread thread_;
};

}  // namespace ripwalk::trace
