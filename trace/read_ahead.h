// Reads a source on another thread, in parallel with the consumer of its events.
#pragma once

#include <exception>
#include <thread>

#include "trace/batch_ring.h"
#include "trace/held_events.h"

namespace ripwalk::trace {

// The source must not change or free a site that it has given out.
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
    std::exception_ptr failure;  // thrown after its events
  };

  void fill(Batch& batch);
  void fill_all();
  void take_batch();
  void stop();

  EventSource& source_;
  BatchRing<Batch, 8> ring_;
  const Batch* current_ = nullptr;
  size_t taken_ = 0;  // of its events
  Event event_;
  std::thread thread_;
};

}  // namespace ripwalk::trace
