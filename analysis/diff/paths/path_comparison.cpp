#include "analysis/diff/paths/path_comparison.h"

#include <algorithm>
#include <climits>

#include "analysis/diff/evidence.h"
#include "analysis/diff/values/system_calls.h"

namespace ripwalk::analysis::diff {
namespace {

// Tracing starts anew here, whatever went before.
bool is_fresh_start(const ThreadCursor& lane) {
  const auto* state = lane.event<State>();
  return lane.event<Exec>() || (state && state->reason == State::Reason::start);
}

bool is_branch(const Site& site) {
  return site.flow != Flow::next && site.flow != Flow::system_call;
}

bool is_before_callback(const ThreadCursor& lane) {
  const auto* folded = lane.event<Folded>();
  return folded && folded->ending == Folded::Ending::callback;
}

bool are_same_stretch(const Folded& a, const Folded& b) {
  const bool either_cut = a.ending == Folded::Ending::cut || b.ending == Folded::Ending::cut;
  return a.call.name == b.call.name && a.resumed == b.resumed && a.depth == b.depth &&
         (a.ending == b.ending || either_cut);
}

// What two steps of one instruction did differently that counts as their path.
std::optional<Both<Action>> differing_outcomes(const Step& a, const Step& b) {
  using enum Action::Kind;
  const auto branch = [](const Step& step) { return step.taken ? takes_branch : falls_through; };
  if (a.taken != b.taken) return Both<Action>{{{branch(a)}, {branch(b)}}};
  const auto iterations = [](const Step& step) {
    return step.detail ? step.detail->rep.value_or(0) : 0;
  };
  if (iterations(a) != iterations(b))
    return Both<Action>{{{repeats, {}, iterations(a)}, {repeats, {}, iterations(b)}}};
  const auto call = [](const Step& step) { return step.syscall() ? step.syscall()->name : ""; };
  if (call(a) != call(b))
    return Both<Action>{{{makes_system_call, call(a)}, {makes_system_call, call(b)}}};
  return std::nullopt;
}

}  // namespace

PathComparison::PathComparison(PathContext& context, const Lanes& lanes)
    : context_(context),
      lanes_(lanes),
      labels_(context.labels, lanes),
      steps_(lanes, labels_, context.findings, context.effects),
      calls_(lanes, labels_, context.findings) {}

bool PathComparison::advance() {
  while (lanes_[0]->ready() && lanes_[1]->ready()) {
    if (lanes_[0]->ended() && lanes_[1]->ended()) {
      if (parting_) end_parting();
      return true;
    }
    if (parting_) {
      if (!context_.graph) return false;
      move_towards_meeting();
    } else if (heads_match()) {
      take_pair();
      if (!parting_) take_equal_blocks();
    } else if (is_cut()) {
      lanes_[lanes_[0]->ended() ? 1 : 0]->pop();
    } else {
      part();
    }
  }
  return true;
}

bool PathComparison::are_twins(const BlockShape& a, const BlockShape& b) {
  const BlockShape*& twin = context_.twins[a];
  if (twin == &b) [[likely]]
    return true;
  const auto is_same = [&](const BlockShape::Member& x, const BlockShape::Member& y) {
    return x.shape == y.shape && x.site->bytes == y.site->bytes &&
           context_.points.of(0, *x.site) == context_.points.of(1, *y.site);
  };
  // The vDSO's functions bring noise, which take_pair() sees to.
  if (is_in_vdso(*a.first) || !std::ranges::equal(a.members, b.members, is_same)) return false;
  twin = &b;
  return true;
}

[[gnu::always_inline]] inline bool PathComparison::are_equal(const PackedBlock& a,
                                                             const PackedBlock& b) {
  if (a.depth != b.depth || a.taken != b.taken || !are_twins(*a.shape, *b.shape)) return false;
  const size_t accesses = a.shape->access_count;
  return std::equal(a.words, a.words + a.shape->word_count, b.words) &&
         std::ranges::equal(std::span(a.accesses, accesses), std::span(b.accesses, accesses), {},
                            &PackedAccess::address, &PackedAccess::address);
}

void PathComparison::count_pairs(uint64_t count) {
  context_.compared += count;
  if (context_.alignment) [[unlikely]]
    context_.alignment->add({lanes_[0]->number(), lanes_[1]->number()}, count);
}

// It does what take_pair() would do for each of their steps.
void PathComparison::take_equal_blocks() {
  while (!lanes_[0]->blocks().empty() && !lanes_[1]->blocks().empty()) {
    const PackedBlock& block = lanes_[0]->blocks().front();
    if (!are_equal(block, lanes_[1]->blocks().front())) return;
    const PackedAccess* access = block.accesses;
    for (const BlockShape::AccessValue value : block.shape->accesses) {
      if (value.is_write)
        labels_.note_write({access->address, access->address + value.size},
                           access->label.on_stack(), Label::written);
      ++access;
    }
    count_pairs(block.shape->step_count);
    just_branched_ = is_branch(*block.shape->last);
    for (ThreadCursor* lane : lanes_) lane->pop_block();
  }
}

bool PathComparison::heads_match() {
  const ThreadCursor& a = *lanes_[0];
  const ThreadCursor& b = *lanes_[1];
  if (a.step() && b.step()) [[likely]]
    return context_.points.of(0, *a.step()->site) == context_.points.of(1, *b.step()->site) &&
           a.step()->depth == b.step()->depth;
  if (a.event<Folded>() && b.event<Folded>())
    return are_same_stretch(*a.event<Folded>(), *b.event<Folded>());
  if (a.event<State>() && b.event<State>())
    return a.event<State>()->reason == b.event<State>()->reason;
  if (a.event<Signal>() && b.event<Signal>())
    return a.event<Signal>()->name == b.event<Signal>()->name;
  return (a.event<Fork>() && b.event<Fork>()) || (a.event<Exec>() && b.event<Exec>());
}

// What one trace has past the point where the other's tracing stopped is no difference.
bool PathComparison::is_cut() const {
  return std::ranges::any_of(
      lanes_, [](const ThreadCursor* lane) { return lane->ended() && lane->is_cut(); });
}

void PathComparison::take_pair() {
  const ThreadCursor& a = *lanes_[0];
  if (just_branched_ && a.step()) labels_.follow_entry(*a.step()->site);
  just_branched_ = a.step() && is_branch(*a.step()->site);
  if (a.step()) [[likely]]
    take_steps(*a.step(), *lanes_[1]->step());
  else if (const auto* folded = a.event<Folded>())
    calls_.compare(place_of_call(folded->call));
  else if (a.event<State>())
    labels_.follow_states();
  else if (a.event<Fork>())
    labels_.follow_forks();
  else if (a.event<Exec>())
    labels_.follow_execs();
  for (ThreadCursor* lane : lanes_) lane->pop();
}

void PathComparison::take_steps(const Step& a, const Step& b) {
  count_pairs(1);
  if (a.taken == b.taken && !a.detail && !b.detail) [[likely]]
    return steps_.compare(context_.points.of(0, *a.site));
  if (auto outcomes = differing_outcomes(a, b)) {
    part_at(a.site, Timing::about_to_run, std::move(*outcomes));
    for (size_t side = 0; side < 2; ++side) labels_.follow_alone(side, parting_->label);
  } else if (a.syscall() && b.syscall()) {
    compare_system_calls(lanes_, labels_, context_.findings, place_of_call(*a.syscall()));
  } else {
    steps_.compare(context_.points.of(0, *a.site));
  }
}

uint64_t PathComparison::place_of_call(const Call& call) {
  const Site* const site = lanes_[0]->step() ? lanes_[0]->step()->site : lanes_[0]->last_site();
  return (std::hash<std::string>()(call.name) | 1) << 32 |
         (site ? context_.points.of(0, *site) : 0);
}

void PathComparison::part() {
  const ThreadCursor& a = *lanes_[0];
  const ThreadCursor& b = *lanes_[1];
  Both<Action> outcomes = {next_action(a), next_action(b)};
  const bool is_signalled = a.event<Signal>() || b.event<Signal>();
  if (!a.step() || (just_branched_ && !is_signalled))
    return part_at(a.last_site(), Timing::has_run, std::move(outcomes));
  outcomes[0] = {Action::Kind::runs_instruction};
  part_at(a.step()->site, Timing::about_to_run, std::move(outcomes));
}

// Around a callback it is the library that chooses, mostly by what the callbacks return.
Label PathComparison::cause_of_parting(const Site* site) {
  const auto* const folded = lanes_[0]->event<Folded>();
  if (folded && folded->resumed)
    return std::max(calls_.last_cause(),
                    labels_.of_register(Register::rax).value_or(Label::unseen));
  if (!lanes_[0]->thread().last_site) return calls_.last_cause();
  return site ? steps_.cause_at(*site) : Label::unseen;
}

void PathComparison::part_at(const Site* site, Timing timing, Both<Action> outcomes) {
  const auto location = timing == Timing::has_run ? last_location : head_location;
  Both<StepLocation> locations = {location(*lanes_[0]), location(*lanes_[1])};
  const Label cause = cause_of_parting(site);
  // The vDSO reads the time again if a tick came between, which steers nothing else.
  const bool is_retry = site && is_in_vdso(*site) && noise_of(cause);
  const Findings::Mismatch mismatch{is_retry ? Level::data : Level::control,
                                    site ? context_.points.of(0, *site) : ~uint64_t{0},
                                    {locations[0].step, locations[1].step},
                                    cause};
  parting_ = {context_.findings.note(mismatch, [&](Findings::Entry& entry) {
    place_at(entry.difference, lanes_, site, std::move(locations));
    if (site && site->flow == Flow::conditional) steps_.describe_comparison(entry.difference);
    entry.difference.outcomes = std::move(outcomes);
    entry.source = {Source::Kind::paths};
  })};
  Findings::Entry* const entry = context_.findings.last_entry();
  if (!entry) return;
  parting_->difference = &entry->difference;
  if (entry->difference.count == entry->difference.occurrences.size())
    parting_->occurrence = entry->difference.count - 1;
}

void PathComparison::move_towards_meeting() {
  if (std::optional<Goal>& goal = parting_->goal) {
    for (size_t side = 0; side < 2; ++side) {
      if (goal->reached[side] || has_reached_goal(side)) continue;
      const Step* const step = lanes_[side]->step();
      goal->reached[side] =
          step && lanes_[side]->level() == goal->levels[side] && step->site->flow == Flow::ret;
      return take_alone(side);
    }
    goal.reset();
  }
  if (heads_match()) return meet();
  const Step* const a = lanes_[0]->step();
  const Step* const b = lanes_[1]->step();
  if (!a || !b || a->depth != b->depth) return take_alone(side_to_move());
  parting_->goal = {
      {lanes_[0]->level(), lanes_[1]->level()},
      context_.graph->meeting_of(context_.points.of(0, *a->site), context_.points.of(1, *b->site))};
}

// For heads that aren't two steps in one call.
size_t PathComparison::side_to_move() const {
  const auto urgency = [&](size_t side) {
    const ThreadCursor& lane = *lanes_[side];
    return std::tuple(!lane.ended(), !is_fresh_start(lane), lane.level().depth, !lane.step(),
                      is_before_callback(lane));
  };
  return urgency(0) >= urgency(1) ? 0 : 1;
}

bool PathComparison::has_reached_goal(size_t side) {
  const ThreadCursor& lane = *lanes_[side];
  const Goal& goal = *parting_->goal;
  if (lane.ended() || is_fresh_start(lane)) return true;
  const CallLevel level = lane.level();
  if (level.stack != goal.levels[side].stack) return false;
  if (level != goal.levels[side]) return level < goal.levels[side];
  return lane.step() && context_.points.of(side, *lane.step()->site) == goal.point;
}

void PathComparison::take_alone(size_t side) {
  ThreadCursor& lane = *lanes_[side];
  if (parting_->is_first()) parting_->notes[side].add(lane);
  labels_.follow_alone(side, parting_->label);
  lane.pop();
}

void PathComparison::meet() {
  if (parting_->occurrence)
    parting_->difference->occurrences[*parting_->occurrence].meeting = {lanes_[0]->number(),
                                                                        lanes_[1]->number()};
  if (parting_->is_first())
    parting_->difference->meeting = {meeting_location(*lanes_[0]), meeting_location(*lanes_[1])};
  end_parting();
}

void PathComparison::end_parting() {
  if (parting_->is_first())
    parting_->difference->detours = {parting_->notes[0].finish(*lanes_[0]),
                                     parting_->notes[1].finish(*lanes_[1])};
  parting_.reset();
  just_branched_ = false;
}

}  // namespace ripwalk::analysis::diff
