// A sink that keeps every event. Steps are copied; their sites still belong to the sender.
#pragma once

#include <deque>
#include <vector>

#include "model/event_stream.h"
#include "model/step_batch.h"

namespace ripwalk::testing {

class CapturingSink : public EventSink {
 public:
  void accept(const Event& event) override {
    if (auto* steps = std::get_if<Steps>(&events_.emplace_back(event))) {
      StepBatch& batch = batches_.emplace_back();
      for (const Step& step : steps->steps) steps_.push_back(batch.add_copy(step));
      steps->steps = batch.steps();
    }
  }
  void finish() override { finished_ = true; }

  const std::vector<Event>& events() const { return events_; }
  const std::vector<Step>& steps() const { return steps_; }
  bool finished() const { return finished_; }

  template <typename T>
  std::vector<T> all() const {
    std::vector<T> found;
    for (const Event& event : events_)
      if (const T* wanted = std::get_if<T>(&event)) found.push_back(*wanted);
    return found;
  }

 private:
  std::vector<Event> events_;
  std::vector<Step> steps_;
  std::deque<StepBatch> batches_;
  bool finished_ = false;
};

}  // namespace ripwalk::testing
