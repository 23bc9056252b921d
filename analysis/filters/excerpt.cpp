#include "analysis/filters/excerpt.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/machine/event_kinds.h"
#include "model/error.h"

namespace ripwalk::analysis {
namespace {

// Gaps can be as many as steps, so the States after them hold only the top of the stack.
constexpr uint64_t stack_bytes_after_gap = 1024;

class Excerpt {
 public:
  Excerpt(const Selection& selection, EventSink& out)
      : selection_(selection), matcher_(selection), out_(out) {}

  void accept(const Event& event) {
    if (const auto* steps = std::get_if<Steps>(&event)) return accept(*steps);
    if (const std::optional<ThreadNumber> thread = acting_thread(event)) {
      if (is_chosen(event, *thread))
        pass_activity(event, *thread);
      else
        views_[*thread].is_stale = true;
    } else if (const auto* end = std::get_if<End>(&event)) {
      require_any();
      out_.accept(End{passed_steps_, end->reason, end->status});
    } else {
      out_.accept(event);
    }
    machine_.apply(event);
  }

  bool is_past_range() const {
    return selection_.last && seen_steps_ > 0 && seen_steps_ - 1 > *selection_.last;
  }

  void finish() {
    require_any();
    if (is_past_range()) out_.accept(End{passed_steps_, End::Reason::max_steps});
    out_.finish();
  }

 private:
  // What the sink knows of a thread.
  struct View {
    bool is_stale = false;
    StepMatcher::Inside inside;
  };

  bool is_in_range(ThreadNumber thread, uint64_t step) const {
    return step >= selection_.first && step <= selection_.last.value_or(step) &&
           thread == selection_.thread.value_or(thread);
  }

  void accept(const Steps& steps) {
    ThreadState& thread = machine_.thread(steps.thread);
    View& view = views_[steps.thread];
    size_t run = 0;  // chosen steps that are yet to be passed on
    const auto pass_run = [&](size_t end) {
      if (run > 0)
        out_.accept(
            Steps{steps.thread, steps.first + end - run, steps.steps.subspan(end - run, run)});
      passed_steps_ += std::exchange(run, 0);
    };
    for (size_t i = 0; i < steps.steps.size(); ++i) {
      const Step& step = steps.steps[i];
      if (matcher_.matches(step, view.inside) && is_in_range(steps.thread, steps.first + i)) {
        thread.arrive_at(step);
        if (run++ == 0) bridge_gap(thread, step.site);
      } else {
        pass_run(i);
        view.is_stale = true;
        ++dropped_;
      }
      machine_.advance(thread, step);
    }
    pass_run(steps.steps.size());
    seen_steps_ = steps.first + steps.steps.size();
  }

  // It belongs with the step before it, but for a State, which belongs with the next.
  bool is_chosen(const Event& event, ThreadNumber thread) {
    View& view = views_[thread];
    if (const auto* state = std::get_if<State>(&event)) {
      view.inside = matcher_.inside_after(*state, view.inside);
      return is_in_range(thread, seen_steps_) && !selection_.asks_for_touches() &&
             (selection_.functions.empty() || view.inside);
    }
    if (!is_in_range(thread, seen_steps_ - (seen_steps_ > 0))) return false;
    if (const auto* folded = std::get_if<Folded>(&event))
      return matcher_.matches(*folded, view.inside);
    if (const auto* syscall = std::get_if<Syscall>(&event))
      return matcher_.matches(*syscall, view.inside);
    return std::get<Signal>(event).fatal || (!view.is_stale && !selection_.asks_for_touches());
  }

  void pass_activity(const Event& event, ThreadNumber thread) {
    const auto* state = std::get_if<State>(&event);
    if (state && state->reason == State::Reason::start && dropped_ == 0)
      views_[thread].is_stale = false;
    else
      bridge_gap(machine_.thread(thread), nullptr);
    found_call_ |= std::holds_alternative<Folded>(event) || std::holds_alternative<Syscall>(event);
    out_.accept(event);
  }

  void bridge_gap(const ThreadState& thread, const Site* next) {
    if (!std::exchange(views_[thread.number].is_stale, false) && dropped_ == 0) return;
    State state = machine_.state_of(thread, next, stack_bytes_after_gap);
    state.dropped = std::exchange(dropped_, 0);
    out_.accept(state);
  }

  void require_any() const {
    if (passed_steps_ > 0 || found_call_) return;
    if (selection_.first >= seen_steps_)
      throw Error(seen_steps_ == 0 ? "the trace has no steps to choose from"
                                   : fmt::format("there is no step {}: the trace has steps 0 to {}",
                                                 selection_.first, seen_steps_ - 1));
    if (selection_.thread && !views_.contains(*selection_.thread))
      throw Error(fmt::format("thread {} does nothing here; the threads are {} to {}",
                              static_cast<uint32_t>(*selection_.thread),
                              static_cast<uint32_t>(views_.begin()->first),
                              static_cast<uint32_t>(views_.rbegin()->first)));
    throw Error(
        "no step meets all these conditions; 'ripwalk stats' lists the trace's functions, and "
        "'ripwalk state' the variables and addresses at a step");
  }

  const Selection& selection_;
  StepMatcher matcher_;
  EventSink& out_;
  Machine machine_{Follow::stacks};
  std::map<ThreadNumber, View> views_;
  uint64_t seen_steps_ = 0;
  uint64_t passed_steps_ = 0;
  uint64_t dropped_ = 0;  // since the last State
  bool found_call_ = false;
};

}  // namespace

void copy_excerpt(EventSource& source, const Selection& selection, EventSink& out) {
  if (selection.takes_all()) return copy_events(source, out);
  Excerpt excerpt(selection, out);
  while (!excerpt.is_past_range()) {
    const Event* const event = source.next();
    if (!event) break;
    excerpt.accept(*event);
  }
  excerpt.finish();
}

}  // namespace ripwalk::analysis
