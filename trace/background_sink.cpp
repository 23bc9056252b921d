#include "trace/background_sink.h"

#include "trace/signals_blocked.h"

namespace ripwalk::trace {
namespace {

constexpr size_t batch_weight = 24 << 10;

}  // namespace

BackgroundSink::BackgroundSink(EventSink& sink) : sink_(sink), takes_packed_(sink.takes_packed()) {
  const SignalsBlocked blocked;
  thread_ = std::thread([this] { deliver_all(); });
}

BackgroundSink::~BackgroundSink() {
  ring_.close();
  thread_.join();
}

void BackgroundSink::accept(const Event& event) {
  HeldEvents& events = ring_.back().events;
  events.keep(event);
  if (events.weight() >= batch_weight) send();
}

void BackgroundSink::send() {
  ring_.push();
  rethrow_failure();
}

void BackgroundSink::rethrow_failure() const {
  if (has_failed_) std::rethrow_exception(failure_);
}

void BackgroundSink::flush() {
  ring_.back().flushes = true;
  send();
}

void BackgroundSink::wait() {
  send();
  ring_.wait_until_empty();
  rethrow_failure();
}

void BackgroundSink::finish() {
  wait();
  sink_.finish();
}

void BackgroundSink::deliver_all() {
  while (Batch* const batch = ring_.front()) {
    try {
      if (!has_failed_) batch->events.give_to(sink_);
      if (!has_failed_ && batch->flushes) sink_.flush();
    } catch (...) {
      failure_ = std::current_exception();
      has_failed_ = true;
    }
    batch->events.clear();
    batch->flushes = false;
    ring_.pop();
  }
}

}  // namespace ripwalk::trace
