#include "tracer/record/emitter.h"

#include <spdlog/spdlog.h>

#include <exception>

namespace ripwalk::tracer {

template <typename Action>
void Emitter::guarded(const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    if (!has_failed()) spdlog::error("{}", error.what());
    abandon();
  }
}

void Emitter::start_batch(ThreadNumber thread) {
  send_batch();
  batch_thread_ = thread;
  packed_thread_ = {};
}

void Emitter::start_packed_batch(ThreadNumber thread) {
  start_batch({});
  packed_thread_ = thread;
}

void Emitter::send_packed() {
  if (packed_->steps() == 0) return;
  const PackedSteps steps = packed_->take(packed_thread_, sent_steps_);
  if (has_failed()) return;
  send(steps);
  sent_steps_ += steps.count;
}

void Emitter::send(const Event& event) {
  if (!has_failed()) guarded([&] { sink_.accept(event); });
  if (sink_.is_full()) end(End::Reason::max_size);
}

void Emitter::send_steps(size_t end) {
  const auto steps = batch_.steps().subspan(sent_of_batch_, end - sent_of_batch_);
  if (steps.empty() || has_failed()) return;
  const bool is_whole = steps.size() == batch_.size();
  send(Steps{batch_thread_, sent_steps_, steps, is_whole ? &batch_ : nullptr});
  sent_steps_ += steps.size();
  sent_of_batch_ = end;
}

void Emitter::send_batch() {
  send_packed();
  if (batch_.empty()) return;
  send_steps(batch_.size());
  batch_.clear();
  sent_of_batch_ = 0;
}

void Emitter::emit(const Event& event) {
  send_batch();
  send(event);
}

void Emitter::emit_before(const Step& step, const Event& event) {
  send_steps(&step - batch_.steps().data());
  send(event);
}

void Emitter::flush() {
  send_batch();
  if (!has_failed()) guarded([&] { sink_.flush(); });
}

void Emitter::end(End::Reason reason) {
  if (!ending_) ending_ = reason;
}

End Emitter::finish(End::Reason usual_reason, const ExitStatus& status) {
  send_batch();
  end(usual_reason);
  guarded([&] { sink_.accept(End{sent_steps_, *ending_, status}); });
  guarded([&] { sink_.finish(); });
  return {sent_steps_, *ending_, status};
}

}  // namespace ripwalk::tracer
