#include "trace/read_ahead.h"

#include "model/error.h"

namespace ripwalk::trace {
namespace {

// Enough to be worth waking a thread, while the ring stays in the CPU's last cache.
constexpr size_t batch_weight = 32 << 10;

}  // namespace

void ReadAhead::fill(Batch& batch) {
  batch.events.clear();
  batch.is_last = false;
  batch.failure = nullptr;
  try {
    while (!batch.is_last && batch.events.weight() < batch_weight) {
      const Event* const event = source_.next();
      batch.is_last = event == nullptr;
      if (event) batch.events.keep(*event);
    }
  } catch (...) {
    batch.failure = std::current_exception();
    batch.is_last = true;
  }
}

void ReadAhead::fill_all() {
  for (;;) {
    fill(ring_.back());
    const bool is_last = ring_.back().is_last;
    if (!ring_.push() || is_last) return;
  }
}

void ReadAhead::take_batch() {
  if (!thread_.joinable()) thread_ = std::thread([this] { fill_all(); });
  if (current_) ring_.pop();
  current_ = ring_.front();
  taken_ = 0;
}

const Event* ReadAhead::next() {
  while (!current_ || taken_ == current_->events.all().size()) {
    if (current_ && current_->failure) std::rethrow_exception(current_->failure);
    if (current_ && current_->is_last) return nullptr;
    take_batch();
  }
  const HeldEvents::Held& held = current_->events.all()[taken_++];
  if (const auto* packed = std::get_if<PackedSteps>(&held)) return &(event_ = *packed);
  if (const auto* steps = std::get_if<Steps>(&held)) return &(event_ = *steps);
  return std::get<const Event*>(held);
}

void ReadAhead::stop() {
  if (!thread_.joinable()) return;
  ring_.close();
  thread_.join();
  ring_.reopen();
  current_ = nullptr;
}

void ReadAhead::allow_packed(bool is_allowed) {
  require(!thread_.joinable(), "the form of steps is chosen before any is read ahead");
  source_.allow_packed(is_allowed);
}

void ReadAhead::rewind() {
  stop();
  source_.rewind();
}

}  // namespace ripwalk::trace
