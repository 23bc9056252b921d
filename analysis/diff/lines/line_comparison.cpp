#include "analysis/diff/lines/line_comparison.h"

#include <algorithm>
#include <ranges>

#include "abi/call_traits.h"
#include "analysis/diff/lines/gaps.h"

namespace ripwalk::analysis::diff {
namespace {

using Kind = Operation::Kind;
using Outcome = LineContext::Outcome;
using Rank = Suspect::Rank;

constexpr size_t near = 64;  // acts; a compiler seldom moves one further
constexpr size_t far = 256;
constexpr size_t furthest = 16384;

// No compiler makes these on a path where the source doesn't.
bool has_effect(const Act& act) {
  if (act.folded) return !abi::traits_of(act.folded->call.name).has(abi::CallTraits::built_in);
  return act.is(Kind::store) && !act.writes_stack;
}

}  // namespace

LineComparison::LineComparison(LineContext& context, const Lanes& lanes)
    : context_(context),
      lanes_(lanes),
      queues_{ActQueue(*lanes[0], context.listings[0], context.codes[0]),
              ActQueue(*lanes[1], context.listings[1], context.codes[1])} {}

bool LineComparison::advance() {
  while (context_.outcome == Outcome::none && fill(near)) {
    if (!std::exchange(has_begun_, true)) note_arguments();
    const auto [a, b] = heads();
    if (a && !a->awaits_match()) {
      take_equal(0);
    } else if (b && !b->awaits_match()) {
      take_equal(1);
    } else if (a && b && (a->key != b->key || a->value != b->value) && match_in_block()) {
      continue;
    } else if (a && b && a->key == b->key) {
      take_pair();
    } else if ((!a && !b) || !cross_gap()) {
      break;
    }
  }
  return context_.outcome == Outcome::none;
}

Acts LineComparison::heads() const {
  const auto head = [](const ActQueue& queue) {
    return queue.acts.empty() ? nullptr : &queue.acts.front();
  };
  return {head(queues_[0]), head(queues_[1])};
}

bool LineComparison::fill(size_t count) { return queues_[0].fill(count) && queues_[1].fill(count); }

void LineComparison::note_arguments() {
  for (size_t side = 0; side < 2; ++side)
    for (const Region& region : lanes_[side]->process().regions)
      if (region.kind == Region::Kind::arguments || region.kind == Region::Kind::environment)
        suspects_[side].note_outside(region.range);
}

void LineComparison::take_equal(size_t side) {
  note_edit(side);
  suspects_[side].take_equal(heads());
  queues_[side].acts.pop_front();
}

void LineComparison::take_pair() {
  const Acts pair = heads();
  const Act& a = *pair[0];
  const bool differs = a.value != pair[1]->value;
  const Blame blame = differs || a.is(Kind::branch) ? blame_for(pair) : nullptr;
  decision_ = a.is(Kind::branch) ? blame : nullptr;
  decision_is_recompiled_ = a.code->is_recompiled;
  if (differs && (a.folded || a.is(Kind::store) || a.is(Kind::call)))
    conclude(Outcome::other_value, blame);
  for (size_t side = 0; side < 2; ++side) {
    note_edit(side);
    if (differs)
      suspects_[side].take_differing(*pair[side], blame);
    else
      suspects_[side].take_equal(pair);
  }
  for (ActQueue& queue : queues_) queue.acts.pop_front();
}

Blame LineComparison::blame_for(const Acts& pair) const {
  const auto& [a, b] = suspects_;
  const Blame input = likelier(a.differing_input(pair), b.differing_input(pair));
  const Blame blame =
      likelier(a.blame_for_differing(pair, input), b.blame_for_differing(pair, input));
  return blame ? blame : noise_blame();
}

bool LineComparison::match_in_block() {
  if (!heads()[0]->code->is_recompiled && !heads()[1]->code->is_recompiled) return false;
  const auto match = [](std::deque<Act>& own, std::deque<Act>& others) {
    return match_out_of_order(own.front(), others, block_size(others));
  };
  return match(queues_[0].acts, queues_[1].acts) || match(queues_[1].acts, queues_[0].acts);
}

// False if it needs more of the lanes.
bool LineComparison::cross_gap() {
  std::optional<Both<size_t>> sizes;
  for (size_t reach = near; !sizes && reach <= furthest; reach *= 4) {
    if (!fill(reach)) return false;
    sizes = find_gap(queues_, reach);
  }
  const auto is_cut = [&](size_t side) {
    return queues_[side].has_ended() && lanes_[side]->is_cut() &&
           (!sizes || (*sizes)[side] == queues_[side].acts.size());
  };
  if (!is_cut(0) && !is_cut(1)) {
    take_gap(sizes.value_or(Both<size_t>{queues_[0].acts.size(), queues_[1].acts.size()}));
    if (sizes) return true;
  }
  if (context_.outcome == Outcome::none) context_.outcome = Outcome::lost;
  return true;
}

void LineComparison::take_gap(Both<size_t> sizes) {
  const Blame parting = cause_of_gap(sizes);
  const bool is_sure = (parting && parting == decision_ && !decision_is_recompiled_) ||
                       (parting && sizes[0] + sizes[1] > far) ||
                       sizes[0] == queues_[0].acts.size() || has_lone_effect(0, sizes) ||
                       has_lone_effect(1, sizes);
  // What one of them has done up to here may have ended it.
  if (!heads()[0] || !heads()[1])
    conclude(Outcome::other_path, likelier(suspects_[0].likeliest_in_registers(),
                                           suspects_[1].likeliest_in_registers()));
  if (is_sure) conclude(Outcome::other_path, parting);
  if (context_.outcome != Outcome::none) return;
  context_.has_strayed |= parting == noise_blame();

  for (Act& act : queues_[0].acts | std::views::take(std::min(sizes[0], near)))
    match_out_of_order(act, queues_[1].acts, std::min(sizes[1], near));
  Blame first = parting;
  const std::optional<Act> start_of_a = heads()[0] ? std::optional(*heads()[0]) : std::nullopt;
  for (size_t side = 0; side < 2; ++side)
    for (size_t left = sizes[side]; left != 0; --left) {
      const Act& act = *heads()[side];
      if (!act.awaits_match() && (!parting || act.is(Kind::upkeep) || act.is_matched)) {
        take_equal(side);
        continue;
      }
      const Acts acts = {side == 1 && start_of_a ? &*start_of_a : heads()[0], heads()[1]};
      Blame blame = parting ? parting : suspects_[side].blame_for_lone(acts);
      first = likelier(first, blame);
      if (!blame) blame = first ? first : noise_blame();
      if (!context_.culprit && is_real(blame) && has_effect(act)) context_.culprit = blame;
      note_edit(side);
      suspects_[side].take_differing(act, blame);
      queues_[side].acts.pop_front();
    }
  if (is_sure) conclude(Outcome::other_path, first);
  decision_ = nullptr;
}

// Null if the runs may be on one path, for which the builds have different code.
Blame LineComparison::cause_of_gap(Both<size_t> sizes) const {
  bool leaves_path = false;
  for (size_t side = 0; side < 2; ++side) {
    if (sizes[side] == 0) continue;
    if (is_dropped_statement(side, sizes)) return suspects_[side].accuse(heads(), Rank::new_code);
    leaves_path |= !runs_line(1 - side, *heads()[side], block_size(queues_[1 - side].acts));
  }
  // After a branch in equal code, both may have returned to code that isn't.
  const bool are_in_recompiled_code =
      std::ranges::all_of(heads(), [](const Act* act) { return act && act->code->is_recompiled; });
  if (!decision_is_recompiled_)
    return are_in_recompiled_code && !is_real(decision_) ? nullptr : decision_;
  if (!decision_ || !leaves_path) return nullptr;
  // The branch may have gone the same way, to code that has changed.
  Blame cause = decision_;
  for (size_t side = 0; side < 2 && is_real(cause); ++side) {
    const std::deque<Act>& own = queues_[side].acts;
    Acts acts = heads();
    for (const Act& act : own | std::views::take(std::min(sizes[side], block_size(own)))) {
      acts[side] = &act;
      if (act.awaits_match()) cause = likelier(cause, suspects_[side].accuse(acts));
    }
  }
  return cause;
}

// The gap is one line, with what that calls, and the other build never runs that line.
bool LineComparison::is_dropped_statement(size_t side, Both<size_t> sizes) const {
  const Act& head = *heads()[side];
  const ListedLine* const line = head.code->line;
  if (sizes[1 - side] != 0 || !head.code->is_recompiled || !line) return false;
  const ListedLine* const other = line->counterpart;
  const bool is_in_other = other && other->first_run && !line->is_lone;
  return !is_in_other && !reaches(decision_, Rank::new_code) && decision_ != noise_blame() &&
         std::ranges::all_of(
             queues_[side].acts | std::views::take(sizes[side]), [&](const Act& act) {
               return !act.awaits_match() || act.code->line == line || act.depth > head.depth ||
                      act.code->site->inlined != head.code->site->inlined;
             });
}

bool LineComparison::has_lone_effect(size_t side, Both<size_t> sizes) const {
  return std::ranges::any_of(queues_[side].acts | std::views::take(std::min(sizes[side], far)),
                             [&](const Act& act) {
                               return act.awaits_match() && has_effect(act) &&
                                      !runs_line(1 - side, act, sizes[1 - side] + near / 4);
                             });
}

bool LineComparison::runs_line(size_t side, const Act& act, size_t reach) const {
  return std::ranges::any_of(queues_[side].acts | std::views::take(reach), [&](const Act& other) {
    return other.code->place == act.code->place;
  });
}

void LineComparison::note_edit(size_t side) {
  const Code& code = *heads()[side]->code;
  if (code.is_recompiled && code.line && code.line->edit && context_.outcome == Outcome::none)
    context_.passed_edits[code.site->function->name] = suspects_[side].accuse(heads());
}

void LineComparison::conclude(Outcome outcome, const Blame& culprit) {
  if (!is_real(culprit) || !culprit->code->line || context_.outcome != Outcome::none) return;
  // Pairs may be wrong by now, so it takes changed code to accuse.
  if (context_.has_strayed && culprit->rank == Rank::computed) return;
  context_.outcome = outcome;
  context_.culprit = culprit;
  context_.thread = lanes_[0]->thread().number;
}

}  // namespace ripwalk::analysis::diff
