#include "trace/background_sink.h"

#include "trace/signals_blocked.h"

namespace ripwalk::trace {

namespace {

constexpr size_t parcels = 16;
constexpr size_t events_per_parcel = 8;

}  // namespace

BackgroundSink::BackgroundSink(EventSink& sink) : sink_(sink), ring_(parcels) {
  const SignalsBlocked blocked;
  thread_ = std::thread([this] { deliver_all(); });
}

BackgroundSink::~BackgroundSink() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void BackgroundSink::accept(const Event& event) {
  Parcel& parcel = ring_[sent_ % parcels];
  if (auto* const steps = std::get_if<Steps>(&parcel.events.emplace_back(event))) {
    if (parcel.used == parcel.batches.size()) parcel.batches.emplace_back();
    StepBatch& batch = parcel.batches[parcel.used++];
    batch.clear();
    if (steps->spent)
      std::swap(batch, *steps->spent);
    else
      for (const Step& step : steps->steps) batch.add_copy(step);
    *steps = {steps->thread, steps->first, batch.steps()};
  }
  if (parcel.events.size() == events_per_parcel) send();
}

void BackgroundSink::send() {
  std::unique_lock lock(mutex_);
  ++sent_;
  changed_.notify_all();
  changed_.wait(lock, [&] { return sent_ - delivered_ < parcels; });
  if (failure_) std::rethrow_exception(failure_);
}

void BackgroundSink::flush() {
  ring_[sent_ % parcels].flushes = true;
  send();
}

void BackgroundSink::wait() {
  send();
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return sent_ == delivered_; });
  if (failure_) std::rethrow_exception(failure_);
}

void BackgroundSink::finish() {
  wait();
  sink_.finish();
}

void BackgroundSink::deliver_all() {
  std::unique_lock lock(mutex_);
  for (;; ++delivered_, changed_.notify_all()) {
    changed_.wait(lock, [&] { return delivered_ < sent_ || is_stopping_; });
    if (is_stopping_) return;
    Parcel& parcel = ring_[delivered_ % parcels];
    std::exception_ptr failure = failure_;
    lock.unlock();
    try {
      if (!failure)
        for (const Event& event : parcel.events) sink_.accept(event);
      if (!failure && parcel.flushes) sink_.flush();
    } catch (...) {
      failure = std::current_exception();
    }
    parcel.events.clear();
    parcel.used = 0;
    parcel.flushes = false;
    lock.lock();
    failure_ = failure;
  }
}

}  // namespace ripwalk::trace
