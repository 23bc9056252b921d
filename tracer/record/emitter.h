// The tracer's end of the event stream: it batches and counts steps, keeps events in order, and
// knows whether and why the trace has ended.
#pragma once

#include <optional>

#include "model/event_stream.h"
#include "model/packed_batch.h"
#include "model/step_batch.h"

namespace ripwalk::tracer {

// A sink that is full ends the trace, and so does one that fails, with a message; nothing is thrown
// at the code that holds the process.
class Emitter {
 public:
  Emitter(EventSink& sink, uint64_t max_steps)
      : sink_(sink), max_steps_(max_steps ? max_steps : UINT64_MAX) {}

  StepBatch& batch_of(ThreadNumber thread) {
    if (thread != batch_thread_ || batch_.full()) [[unlikely]]
      start_batch(thread);
    return batch_;
  }
  bool takes_packed() const { return sink_.takes_packed(); }
  PackedBatch& packed_batch_of(ThreadNumber thread) {
    if (thread != packed_thread_ || packed_->full()) [[unlikely]]
      start_packed_batch(thread);
    return *packed_;
  }
  void send_packed();
  BlockShapes& block_shapes() { return block_shapes_; }

  // True if the trace has now ended.
  bool count_steps(uint64_t count) {
    steps_ += count;
    if (steps_ < max_steps_) [[likely]]
      return false;
    end(End::Reason::max_steps);
    return true;
  }
  void emit(const Event& event);
  // For what the step that is being committed needs to have said first.
  void emit_before(const Step& step, const Event& event);
  void flush();
  void announce(const ComingCall& call) { sink_.expect(call); }
  // A thread goes on without stopping at system calls.
  void announce_unseen_calls() { sink_.expect_unseen_calls(); }

  // The first reason holds.
  void end(End::Reason reason);
  // The sink gets nothing more but the End.
  void abandon() { ending_ = End::Reason::failure; }
  std::optional<End::Reason> ending() const { return ending_; }
  uint64_t steps() const { return steps_; }
  uint64_t steps_left() const { return max_steps_ - steps_; }
  // Sends the End, and gives it.
  End finish(End::Reason usual_reason, const ExitStatus& status);

 private:
  void start_batch(ThreadNumber thread);
  void start_packed_batch(ThreadNumber thread);
  void send_batch();
  void send_steps(size_t end);
  void send(const Event& event);
  template <typename Action>
  void guarded(const Action& action);
  bool has_failed() const { return ending_ == End::Reason::failure; }

  EventSink& sink_;
  // Only one of the two batches has a thread, and only that one may hold steps.
  StepBatch batch_;
  ThreadNumber batch_thread_{};
  std::unique_ptr<PackedBatch> packed_ = std::make_unique_for_overwrite<PackedBatch>();
  ThreadNumber packed_thread_{};
  BlockShapes block_shapes_;
  size_t sent_of_batch_ = 0;
  uint64_t steps_ = 0;
  uint64_t sent_steps_ = 0;
  uint64_t max_steps_;
  std::optional<End::Reason> ending_;
};

}  // namespace ripwalk::tracer
