#include "trace/background_sink.h"

#include <algorithm>

#include "trace/signals_blocked.h"

namespace ripwalk::trace {

namespace {

constexpr size_t parcels = 16;
constexpr size_t parcel_weight = 24 << 10;
constexpr size_t step_weight = 3;
constexpr size_t event_weight = 64;

template <typename T>
std::span<T> copy_into(Arena<T>& arena, std::span<const T> values) {
  const std::span copy(arena.allocate(values.size()), values.size());
  std::ranges::copy(values, copy.begin());
  return copy;
}

}  // namespace

BackgroundSink::BackgroundSink(EventSink& sink)
    : sink_(sink), takes_packed_(sink.takes_packed()), ring_(parcels) {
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

void BackgroundSink::Parcel::keep(Steps& given) {
  weight += step_weight * given.steps.size();
  // A batch holds on to its room, so only a full one is worth that.
  if (given.spent && given.spent->full()) {
    weight +=
        step_weight * (StepBatch::usual_size - std::min(StepBatch::usual_size, given.steps.size()));
    if (used == swapped.size()) swapped.emplace_back();
    swapped[used].clear();
    std::swap(swapped[used], *given.spent);
    given.steps = swapped[used++].steps();
  } else {
    const std::span copies(steps.allocate(given.steps.size()), given.steps.size());
    std::ranges::transform(given.steps, copies.begin(),
                           [&](const Step& step) { return copied.add_copy(step); });
    given.steps = copies;
    if (copied.full()) weight = std::max(weight, parcel_weight);
  }
  given.spent = nullptr;
}

void BackgroundSink::Parcel::keep(PackedSteps& given) {
  weight += given.count;
  const PackedSteps lent = given;
  given.words = copy_into(words, lent.words);
  given.accesses = copy_into(accesses, lent.accesses);
  const std::span copies = copy_into(blocks, lent.blocks);
  for (PackedBlock& block : copies) {
    block.words = given.words.data() + (block.words - lent.words.data());
    block.accesses = given.accesses.data() + (block.accesses - lent.accesses.data());
  }
  given.blocks = copies;
}

void BackgroundSink::Parcel::clear() {
  events.clear();
  weight = used = 0;
  flushes = false;
  copied.clear();
  steps.clear();
  blocks.clear();
  accesses.clear();
  words.clear();
}

void BackgroundSink::accept(const Event& event) {
  Parcel& parcel = ring_[sent_ % parcels];
  Event& kept = parcel.events.emplace_back(event);
  if (auto* const steps = std::get_if<Steps>(&kept)) parcel.keep(*steps);
  if (auto* const packed = std::get_if<PackedSteps>(&kept)) parcel.keep(*packed);
  parcel.weight += std::holds_alternative<MemoryImage>(kept) ? parcel_weight : event_weight;
  if (parcel.weight >= parcel_weight) send();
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
    parcel.clear();
    lock.lock();
    failure_ = failure;
  }
}

}  // namespace ripwalk::trace
