// Runs a sink on a thread of its own, so that it works while the maker of its events does.
#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "model/event_stream.h"
#include "trace/held_events.h"

namespace ripwalk::trace {

// What the sink throws comes out of a later call. After that it gets nothing more.
class BackgroundSink : public EventSink {
 public:
  explicit BackgroundSink(EventSink& sink);
  ~BackgroundSink() override;

  void accept(const Event& event) override;
  bool takes_packed() const override { return takes_packed_; }
  void flush() override;
  void finish() override;
  // Until the next event, the caller may then use the sink itself.
  void wait();

 private:
  // Waking the thread for each batch would take longer than the batch does.
  struct alignas(64) Parcel {
    HeldEvents events;
    bool flushes = false;
  };

  void send();
  void deliver_all();

  EventSink& sink_;
  bool takes_packed_;
  std::vector<Parcel> ring_;
  uint64_t sent_ = 0;
  uint64_t delivered_ = 0;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_stopping_ = false;
  std::exception_ptr failure_;
  std::thread thread_;
};

}  // namespace ripwalk::trace
