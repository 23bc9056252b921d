// Passes on only the last N steps of a run, as a trace that makes sense alone.
#pragma once

#include <deque>
#include <memory>
#include <unordered_set>
#include <vector>

#include "analysis/machine/machine.h"
#include "model/event_stream.h"
#include "model/step_batch.h"

namespace ripwalk::analysis {

// Descriptive records are passed on as they fall out of the window; the rest waits for the End. It
// takes the batches that Steps offer as `spent`, so no sink may look at an event after it.
class LastSteps : public EventSink {
 public:
  // It keeps fewer steps rather than take up more than `most_bytes`.
  LastSteps(uint64_t count, EventSink& out, uint64_t most_bytes = UINT64_MAX)
      : wanted_(count), most_bytes_(most_bytes), out_(out) {}

  void accept(const Event& event) override;
  void flush() override { out_.flush(); }
  void finish() override;

  uint64_t kept() const { return kept_; }
  bool lacked_memory() const { return lacked_memory_; }

  // All that it points to. Until the End, `out` has been given none.
  std::unordered_set<const Site*> sites_held() const;

 private:
  // A run of one thread's steps, or else another event.
  struct Held {
    std::unique_ptr<Event> event;
    ThreadNumber thread{};
    StepBatch* batch = nullptr;
    size_t begin = 0;
    size_t end = 0;

    std::span<const Step> steps() const { return batch->steps().subspan(begin, end - begin); }
  };

  void hold(const Steps& steps);
  StepBatch& open_batch();
  void thin_out_syscalls();
  void keep_within_memory();
  void drop_oldest(uint64_t most_steps);
  void open_with_states();
  const Site* next_site_of(ThreadNumber thread) const;
  void release();

  uint64_t wanted_;
  uint64_t most_bytes_;
  EventSink& out_;
  Machine machine_{Follow::stacks};  // as it is before the oldest event that is held
  std::deque<Held> held_;
  std::deque<std::unique_ptr<StepBatch>> batches_;  // oldest first
  std::vector<std::unique_ptr<StepBatch>> spare_batches_;
  uint64_t kept_ = 0;
  uint64_t dropped_ = 0;
  uint64_t held_syscalls_ = 0;
  uint64_t bytes_ = 0;          // of held_, and of all batches but the newest
  uint64_t syscall_bytes_ = 0;  // since the last step
  bool lacked_memory_ = false;
};

}  // namespace ripwalk::analysis
