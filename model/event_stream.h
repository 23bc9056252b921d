// The two ends of a flow of events.
#pragma once

#include <string_view>

#include "model/event.h"

namespace ripwalk {

class MemoryReader;
struct SyscallRequest;

// A system call that a live program is about to make, in or out of scope.
struct ComingCall {
  int tid;
  std::string_view name;
  const SyscallRequest& request;
  const MemoryReader& memory;
};

class EventSink {
 public:
  virtual ~EventSink() = default;

  virtual void accept(const Event& event) = 0;
  // Whether it may be given PackedSteps in place of Steps.
  virtual bool takes_packed() const { return false; }
  // The program is blocked, is about to print, or has run for a while: show what is buffered.
  virtual void flush() {}
  // No event follows. A trace that was cut short has had no End. Sites are still alive.
  virtual void finish() { flush(); }

  // It takes no more steps, so tracing may as well stop.
  virtual bool is_full() const { return false; }
  // For a sink that shares a terminal with a live program.
  virtual void expect(const ComingCall& /*call*/) {}
  virtual void expect_unseen_calls() {}
};

class EventSource {
 public:
  virtual ~EventSource() = default;

  // The next event, valid until the following call, or null at the end.
  virtual const Event* next() = 0;
  // Starts again. Sites keep their ids and addresses.
  virtual void rewind() = 0;
  // Whether next() may give PackedSteps in place of Steps. After rewind() it may not.
  virtual void allow_packed(bool /*is_allowed*/) {}
};

inline void copy_events(EventSource& source, EventSink& sink) {
  source.allow_packed(sink.takes_packed());
  while (const Event* event = source.next()) sink.accept(*event);
  source.allow_packed(false);
  sink.finish();
}

}  // namespace ripwalk
