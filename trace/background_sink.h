// Runs a sink on a thread of its own, in parallel with the producer of its events.
#pragma once

#include <atomic>
#include <exception>
#include <thread>

#include "model/event_stream.h"
#include "trace/batch_ring.h"
#include "trace/held_events.h"

namespace ripwalk::trace {

// If the sink throws, it gets no more events, and a later call here rethrows the exception.
class BackgroundSink : public EventSink {
 public:
  explicit BackgroundSink(EventSink& sink);
  ~BackgroundSink() override;

  void accept(const Event& event) override;
  bool takes_packed() const override { return takes_packed_; }
  void flush() override;
  void finish() override;
  // Waits until the sink has had all events. Until the next one, the caller may use it directly.
  void wait();

 private:
  // Waking the thread for each event would take longer than handling the event.
  struct alignas(64) Batch {
    HeldEvents events;
    bool flushes = false;
  };

  void send();
  void rethrow_failure() const;
  void deliver_all();

  EventSink& sink_;
  bool takes_packed_;
  BatchRing<Batch, 16> ring_;
  std::exception_ptr failure_;  // set once, before `has_failed_`
  std::atomic<bool> has_failed_ = false;
  std::thread thread_;
};

}  // namespace ripwalk::trace
