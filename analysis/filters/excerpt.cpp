#include "analysis/filters/excerpt.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "analysis/chunks/chunk_index.h"
#include "analysis/chunks/shortcut.h"
#include "analysis/filters/chunk_choice.h"
#include "analysis/filters/gap_bridge.h"
#include "model/error.h"
#include "model/event_kinds.h"

namespace ripwalk::analysis {
namespace {

// How many of a thread's calls, from the outermost, an event that has been applied left alone.
size_t calls_untouched_by(const Event& event, size_t before, size_t after) {
  const auto* state = std::get_if<State>(&event);
  const auto* folded = std::get_if<Folded>(&event);
  if (state && state->delta) return before - std::min<uint64_t>(before, state->delta->calls_ended);
  if (state && state->reason == State::Reason::start) return 0;
  const size_t fresh = state ? std::max<size_t>(state->backtrace.size(), 1)
                             : folded && folded->ending == Folded::Ending::callback;
  return after - std::min(after, fresh);
}

class Excerpt {
 public:
  Excerpt(const Selection& selection, EventSink& out)
      : selection_(selection), matcher_(selection), out_(out) {}

  void accept(const Event& event) {
    if (const auto* steps = std::get_if<Steps>(&event)) return accept(*steps);
    if (const auto thread = acting_thread(event)) return accept_activity(event, *thread);
    if (const auto* end = std::get_if<End>(&event)) return accept(*end);
    // What is left out may change it, and it may hold secrets that the excerpt has no need of.
    if (std::holds_alternative<MemoryImage>(event)) return machine_.apply(event);
    if (const auto* exit = std::get_if<Exit>(&event); exit && !exit->thread)
      bridge_last_gap(exit->process);
    pass(event);
    machine_.apply(event);
  }

  bool is_past_range() const {
    return selection_.last && seen_steps_ > 0 && seen_steps_ - 1 > *selection_.last;
  }

  void read(EventSource& source) {
    for (const Event* event = nullptr; !is_past_range() && (event = source.next());) accept(*event);
  }

  // Passes over the chunks that have nothing to choose.
  void read_chunks(trace::RipReader& store) {
    ChunkWalk walk(store, machine_);
    const size_t count = store.chunks().size();
    for (size_t chunk = 0; chunk < count && !is_past_range(); ++chunk) {
      if (skip(store, chunk)) continue;
      if (walk.go_to(chunk, chunk + 1 < count ? chunk + 1 : SIZE_MAX,
                     [&](const Event& description) { pass(description); }))
        last_thread_ =
            selection_.thread.value_or(machine_.progress().last_thread.value_or(last_thread_));
      read(store);
    }
  }

  void finish() {
    require_any();
    if (is_past_range()) out_.accept(End{passed_steps_, End::Reason::max_steps});
    out_.finish();
  }

 private:
  // What the sink knows of a thread.
  struct View {
    uint64_t drops_seen = 0;
    std::optional<GapBridge::Gap> gap;  // if something of its own has been left out since
    StepMatcher::Inside inside;
  };

  bool skip(trace::RipReader& store, size_t chunk) {
    if (std::ranges::any_of(views_, [](const auto& view) { return !view.second.inside.empty(); }))
      return false;
    const ChunkChanges changes = ChunkIndex(store).changes_of(chunk);
    if (can_matter(store, chunk, changes, selection_, matcher_)) return false;
    for (const ThreadNumber thread : changes.threads) drop(views_[thread], 0).has_switched = true;
    dropped_ += store.chunks()[chunk].steps;
    seen_steps_ = store.chunks()[chunk].end_step();
    return true;
  }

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
        pass(Steps{steps.thread, steps.first + end - run, steps.steps.subspan(end - run, run)});
      passed_steps_ += std::exchange(run, 0);
    };
    for (size_t i = 0; i < steps.steps.size(); ++i) {
      const Step& step = steps.steps[i];
      const StackNumber stack = thread.calls.stack();
      const size_t calls_before = thread.calls.size();
      thread.arrive_at(step);
      if (matcher_.matches(step, thread.calls.level(), view.inside) &&
          is_in_range(steps.thread, steps.first + i)) {
        if (view.gap) view.gap->has_switched |= thread.calls.stack() != stack;
        if (run++ == 0) bridge_gap(thread, step.site);
        machine_.advance(thread, step);
      } else {
        pass_run(i);
        GapBridge::Gap& gap = drop(view, calls_before);
        ++dropped_;
        machine_.advance(thread, step);
        gap.has_switched |= thread.calls.stack() != stack;
        gap.lasting_calls =
            std::min(gap.lasting_calls, thread.calls.size() - (step.site->flow == Flow::call));
      }
      // The next call may be at the same depth, with no step of the caller between.
      if (thread.last_flow == Flow::ret) view.inside.return_to(thread.calls.level());
    }
    pass_run(steps.steps.size());
    seen_steps_ = steps.first + steps.steps.size();
    if (steps.thread == selection_.thread.value_or(steps.thread)) last_thread_ = steps.thread;
  }

  void accept(const End& end) {
    require_any();
    bridge_last_gap(std::nullopt);
    // A new count would make a trace that has lost steps pass as whole.
    if (end.steps == seen_steps_) pass(End{passed_steps_, end.reason, end.status});
  }

  void accept_activity(const Event& event, ThreadNumber number) {
    if (is_chosen(event, number)) {
      pass_activity(event, number);
      return machine_.apply(event);
    }
    const ThreadState& thread = machine_.thread(number);
    const size_t calls_before = thread.calls.size();
    GapBridge::Gap& gap = drop(views_[number], calls_before);
    const StackNumber stack = thread.calls.stack();
    machine_.apply(event);
    gap.has_switched |= thread.calls.stack() != stack;
    gap.lasting_calls =
        std::min(gap.lasting_calls, calls_untouched_by(event, calls_before, thread.calls.size()));
    if (const auto* state = std::get_if<State>(&event); state && state->delta)
      dropped_ += state->dropped.value_or(0);
  }

  void pass(const Event& event) {
    bridge_.pass(event);
    out_.accept(event);
  }

  GapBridge::Gap& drop(View& view, size_t open_calls) {
    ++drops_;
    if (!view.gap) view.gap = {open_calls, open_calls};
    return *view.gap;
  }

  // It belongs with the step before it, but for a State, which belongs with the next.
  bool is_chosen(const Event& event, ThreadNumber thread) {
    View& view = views_[thread];
    const StackNumber stack = machine_.thread(thread).calls.stack();
    if (const auto* state = std::get_if<State>(&event)) {
      const bool is_inside = matcher_.follow(*state, stack, view.inside);
      // A delta may build on what is now left out, so it is made anew.
      return !state->delta && is_in_range(thread, seen_steps_) && !selection_.asks_for_touches() &&
             (selection_.functions.empty() || is_inside);
    }
    if (!is_in_range(thread, seen_steps_ - (seen_steps_ > 0))) return false;
    if (const auto* folded = std::get_if<Folded>(&event))
      return matcher_.matches(*folded, stack, view.inside);
    if (const auto* syscall = std::get_if<Syscall>(&event))
      return matcher_.matches(*syscall, view.inside);
    return std::get<Signal>(event).fatal || (!view.gap && !selection_.asks_for_touches());
  }

  void pass_activity(const Event& event, ThreadNumber thread) {
    const auto* state = std::get_if<State>(&event);
    if (state && state->reason == State::Reason::start && dropped_ == 0)
      close_gap(views_[thread]);
    else
      bridge_gap(machine_.thread(thread), nullptr);
    found_call_ |= std::holds_alternative<Folded>(event) || std::holds_alternative<Syscall>(event);
    pass(event);
  }

  void close_gap(View& view) const {
    view.drops_seen = drops_;
    view.gap.reset();
  }

  // What another thread did unseen may have changed this one's memory too.
  void bridge_gap(const ThreadState& thread, const Site* next) {
    View& view = views_[thread.number];
    if (view.drops_seen == drops_) return;
    GapBridge::Gap gap =
        view.gap.value_or(GapBridge::Gap{thread.calls.size(), thread.calls.size()});
    gap.lasting_calls = std::min(gap.lasting_calls, thread.calls.size());
    State state = bridge_.state_after(gap, machine_, thread, next);
    state.dropped = std::exchange(dropped_, 0);
    close_gap(view);
    pass(state);
  }

  // Or a question about the end would be answered from the last step that was chosen.
  void bridge_last_gap(std::optional<ProcessNumber> ending) {
    if (dropped_ == 0 || (passed_steps_ == 0 && !found_call_)) return;
    const ThreadState& thread = machine_.thread(last_thread_);
    if (!thread.ended && (!ending || ending == thread.process->number)) bridge_gap(thread, nullptr);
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
  GapBridge bridge_;
  std::map<ThreadNumber, View> views_;
  ThreadNumber last_thread_{1};  // of those that may be chosen
  uint64_t drops_ = 0;           // steps and other events
  uint64_t seen_steps_ = 0;
  uint64_t passed_steps_ = 0;
  uint64_t dropped_ = 0;  // since the last State
  bool found_call_ = false;
};

}  // namespace

void copy_excerpt(EventSource& source, const Selection& selection, EventSink& out) {
  if (selection.takes_all()) return copy_events(source, out);
  Excerpt excerpt(selection, out);
  if (trace::RipReader* const store = store_of(source))
    excerpt.read_chunks(*store);
  else
    excerpt.read(source);
  excerpt.finish();
}

}  // namespace ripwalk::analysis
