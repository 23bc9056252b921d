// The two ends of a flow of events.
#pragma once

#include "model/event.h"

namespace ripwalk {

class EventSink {
 public:
  virtual ~EventSink() = default;

  virtual void accept(const Event& event) = 0;
  // The program is blocked, is about to print, or has run for a while: show what is buffered.
  virtual void flush() {}
  // No event follows. A trace that was cut short has had no End. Sites are still alive.
  virtual void finish() { flush(); }
};

class EventSource {
 public:
  virtual ~EventSource() = default;

  // The next event, valid until the following call, or null at the end.
  virtual const Event* next() = 0;
  // Starts again. Sites keep their ids and addresses.
  virtual void rewind() = 0;
};

inline void copy_events(EventSource& source, EventSink& sink) {
  while (const Event* event = source.next()) sink.accept(*event);
  sink.finish();
}

}  // namespace ripwalk
