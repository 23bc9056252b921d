// A trace describes a function just before its first step, which is after the call that leads
// there. This sink holds an indirect call or jump back until then, so that its remark can name the
// function.
#pragma once

#include "model/event_stream.h"
#include "model/step_batch.h"

namespace ripwalk::output {

class CalleeFirst final : public EventSink {
 public:
  explicit CalleeFirst(EventSink& out) : out_(out) {}

  void accept(const Event& event) override;
  void flush() override { out_.flush(); }
  void finish() override;

  const Site* held_site() const { return held_.empty() ? nullptr : held_.steps()[0].site; }

 private:
  void release();

  EventSink& out_;
  StepBatch held_;
  ThreadNumber thread_{};
  uint64_t number_ = 0;
};

}  // namespace ripwalk::output
