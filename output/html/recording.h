// A whole trace in memory. A page is made from it once tracing is over, so the program doesn't wait
// for the page, and a trace that is too long is refused before any work is spent on it.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "model/event_stream.h"
#include "model/step_batch.h"

namespace ripwalk::output::html {

// As many as `attach` takes by default.
constexpr uint64_t most_steps = 500'000;

class Recording : public EventSink {
 public:
  // Both throw an Error once the trace has outgrown a page.
  void accept(const Event& event) override;
  // An excerpt's steps have gaps in their numbers, and its moments have none.
  enum class Numbers : uint8_t { steps, moments };
  void replay(EventSink& sink, Numbers numbers = Numbers::steps) const;

 private:
  // An Event takes kilobytes, so the many short runs of steps are held without one.
  struct Held {
    std::unique_ptr<Event> event;
    ThreadNumber thread{};
    uint64_t first = 0;
    std::vector<Step> steps;
  };

  void keep(const Steps& steps);
  void check_size() const;

  std::vector<Held> held_;
  std::deque<StepBatch> batches_;
  uint64_t steps_ = 0;
  uint64_t bytes_ = 0;
};

}  // namespace ripwalk::output::html
