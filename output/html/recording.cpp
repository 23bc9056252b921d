#include "output/html/recording.h"

#include <fmt/format.h>

#include "model/error.h"
#include "output/text/terminal.h"

namespace ripwalk::output::html {
namespace {

// Few steps can still come with any number of system calls, or with long copies.
constexpr uint64_t most_bytes = 1 << 30;

uint64_t bytes_in(const std::vector<MemoryBlock>& blocks) {
  uint64_t total = 0;
  for (const MemoryBlock& block : blocks) total += block.bytes.size();
  return total;
}

uint64_t bytes_in(const Event& event) {
  uint64_t total = std::holds_alternative<Steps>(event) ? 0 : sizeof event;
  if (const auto* state = std::get_if<State>(&event)) total += bytes_in(state->stack);
  if (const auto* call = std::get_if<Syscall>(&event))
    total += bytes_in(call->reads) + bytes_in(call->writes);
  if (const auto* steps = std::get_if<Steps>(&event))
    for (const Step& step : steps->steps)
      for (const Access& access : step.accesses()) total += access.has_value ? access.size : 0;
  return total;
}

}  // namespace

void Recording::accept(const Event& event) {
  const auto* const steps = std::get_if<Steps>(&event);
  steps_ += steps ? steps->steps.size() : 0;
  bytes_ += bytes_in(event);
  check_size();
  if (steps)
    keep(*steps);
  else
    held_.push_back({std::make_unique<Event>(event)});
}

void Recording::replay(EventSink& sink, Numbers numbers) const {
  check_size();
  for (uint64_t moment = 0; const Held& held : held_) {
    if (held.event)
      sink.accept(*held.event);
    else
      sink.accept(Steps{held.thread, numbers == Numbers::steps ? held.first : moment, held.steps});
    moment += held.steps.size();
  }
}

void Recording::check_size() const {
  if (steps_ <= most_steps && bytes_ <= most_bytes) return;
  throw Error(fmt::format(
      "a page holds at most {}, and this trace has more; narrow it with --function, --max-steps "
      "or --last, or take a part of a saved trace with 'ripwalk show --steps FIRST..LAST'",
      steps_ > most_steps ? counted(most_steps, "step") : "1 GiB of recorded values"));
}

void Recording::keep(const Steps& steps) {
  if (steps.steps.empty()) return;
  if (batches_.empty() || batches_.back().full()) batches_.emplace_back();
  // A batch moves its steps as it grows, but not what they point to.
  std::vector<Step>& run = held_.emplace_back(Held{nullptr, steps.thread, steps.first}).steps;
  run.reserve(steps.steps.size());
  for (const Step& step : steps.steps) run.push_back(batches_.back().add_copy(step));
}

}  // namespace ripwalk::output::html
