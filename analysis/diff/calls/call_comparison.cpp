#include "analysis/diff/calls/call_comparison.h"

#include <utility>

#include "analysis/diff/evidence.h"
#include "analysis/diff/own_path.h"

namespace ripwalk::analysis::diff {
namespace {

using Kind = CallEdge::Kind;
using Role = ValuePair::Role;

constexpr size_t most_frames = 16;
constexpr size_t most_causes = 1 << 16;

Both<CallReader> readers_for(CallContext& context, const Lanes& lanes) {
  return {CallReader(*lanes[0], 0, context.callees, context.roles[0]),
          CallReader(*lanes[1], 1, context.callees, context.roles[1])};
}

// One side may have it as an int, and the other as a long.
Both<uint64_t> low_halves(Both<uint64_t> bits) {
  return {bits[0] & UINT32_MAX, bits[1] & UINT32_MAX};
}

uint64_t bit_for_result(const CallEdge& edge) {
  const std::optional<Argument>& result = edge.call.result;
  if (!result || edge.result_is_unused || result->type == ArgumentType::pointer) return 0;
  return uint64_t{1} << (result->value * 0x9e3779b97f4a7c15 >> 58);
}

}  // namespace

CallCensus::CallCensus(CallContext& context, const Lanes& lanes)
    : context_(context),
      readers_(readers_for(context, lanes)),
      surplus_(context.surplus[lanes[0]->thread().number]) {}

bool CallCensus::advance() {
  for (size_t side = 0; side < 2; ++side) {
    for (CallReader& reader = readers_[side]; reader.ready() && reader.head(); reader.pop()) {
      const CallEdge& edge = *reader.head();
      context_.callees[edge.callee].results[side] |= bit_for_result(edge);
      if (edge.kind == Kind::leave) continue;
      ++context_.callees[edge.callee].calls[side];
      surplus_[edge.callee] += side == 0 ? 1 : -1;
    }
  }
  return true;
}

CallComparison::CallComparison(CallContext& context, const Lanes& lanes)
    : context_(context),
      lanes_(lanes),
      readers_(readers_for(context, lanes)),
      surplus_(context.surplus[lanes[0]->thread().number]) {}

bool CallComparison::advance() {
  while (ready(0) && ready(1)) {
    const auto [a, b] = heads();
    if (!a && !b) break;
    if (heads_match()) {
      take_pair();
      continue;
    }
    const bool is_cut = (!a && lanes_[0]->is_cut()) || (!b && lanes_[1]->is_cut());
    if (!is_cut && !std::exchange(parted_, true)) note_parting();
    const size_t side = side_to_move();
    const Kind kind = heads()[side]->kind;
    if (kind == Kind::enter) ++alone_[side];
    if (kind == Kind::leave && alone_[side] != 0) --alone_[side];
    take(side);
  }
  return true;
}

bool CallComparison::ready(size_t side) {
  for (CallReader& reader = readers_[side]; reader.ready(); reader.pop()) {
    const CallEdge* const head = reader.head();
    if (!head || !context_.callees[head->callee].is_ignored) return true;
    if (head->call.result && head->kind == Kind::leave &&
        !context_.callees[head->callee].is_in_cxx_header)
      last_ignored_[side] = *head;
  }
  return false;
}

bool CallComparison::heads_match() const {
  const auto [a, b] = heads();
  if (!a || !b || alone_ != Both<size_t>{} || a->kind != b->kind || a->callee != b->callee)
    return false;
  // While one side has calls to spare, other arguments mark one of those.
  return a->kind == Kind::leave || surplus_[a->callee] == 0 ||
         differing_arguments(heads(), lanes_).empty();
}

void CallComparison::take(size_t side) {
  const CallEdge& head = *readers_[side].head();
  if (head.kind != Kind::leave) surplus_[head.callee] -= side == 0 ? 1 : -1;
  readers_[side].pop();
}

void CallComparison::take_pair() {
  const CallEdge& a = *heads()[0];
  if (std::exchange(parted_, false) && parting_) {
    if (parting_->count == parting_->occurrences.size())
      parting_->occurrences.back().meeting = {a.step, heads()[1]->step};
    if (parting_->count == 1) parting_->meeting = {location(0), location(1)};
  }
  if (context_.alignment) context_.alignment->add({a.step, heads()[1]->step});
  std::vector<DifferingValue> values;
  if (a.kind != Kind::leave) {
    ++context_.compared;
    values = differing_arguments(heads(), lanes_);
  }
  if (auto result = compare_results()) values.push_back(std::move(*result));
  const CallEdge call =
      a.kind == Kind::leave && !open_.empty() ? std::move(open_.back()) : CallEdge{};
  if (a.kind == Kind::leave && !open_.empty()) open_.pop_back();
  if (!values.empty()) note_values(std::move(values), a.kind == Kind::leave ? call : a);
  if (a.kind == Kind::enter) open_.push_back(a);
  take(0);
  take(1);
}

std::optional<DifferingValue> CallComparison::compare_results() const {
  for (size_t side = 0; side < 2; ++side) {
    const CallEdge& edge = *heads()[side];
    if (!edge.call.result) return std::nullopt;
    const bool is_sure =
        edge.call.result->type != ArgumentType::unknown && !context_.callees.is_optimised(side);
    if (edge.result_is_unused && !is_sure) return std::nullopt;
  }
  const auto [a, b] = heads();
  // puts and printf return different things.
  if (a->call.name != b->call.name && context_.callees[a->callee].name == "printf")
    return std::nullopt;
  return differing_results({*a->call.result, *b->call.result}, lanes_);
}

Label CallComparison::cause_of(const std::vector<DifferingValue>& values) const {
  if (const auto noise = noise_from(heads()[0]->call.name);
      noise && values[0].shown.role == Role::result)
    return label_of(*noise);
  Cause cause;
  const bool takes_own_path =
      pass_own_path({&heads()[0]->call, &heads()[1]->call}, headers_of(lanes_));
  for (const DifferingValue& value : values) {
    if (takes_own_path && std::holds_alternative<Excerpt>(value.shown.values[0])) {
      cause.add(moved);
      continue;
    }
    const auto known = causes_.find(low_halves(value.bits));
    // A result follows from the arguments before it.
    if (known != causes_.end() || !cause.any() || value.shown.role != Role::result)
      cause.add(known == causes_.end() ? Label::unseen : known->second);
  }
  return cause.label();
}

void CallComparison::note_values(std::vector<DifferingValue> values, const CallEdge& call) {
  const CallEdge& a = *heads()[0];
  const Label label =
      context_.findings.note(mismatch(0, cause_of(values)), [&](Findings::Entry& entry) {
        Difference& difference = entry.difference;
        place(difference);
        difference.call = name_of(a);
        if (a.kind == Kind::leave) difference.arguments = arguments_of(call, lanes_[0]->process());
        for (const DifferingValue& value : values) {
          difference.values.push_back(value.shown);
          if (!difference.origin) difference.origin = ignored_origin(value);
        }
        entry.source = {Source::Kind::call, difference.call};
      });
  if (causes_.size() == most_causes) causes_.clear();
  for (const DifferingValue& value : values)
    if (value.bits[0] != value.bits[1]) causes_.try_emplace(low_halves(value.bits), label);
}

// The function that made the value may be one that the other build has inlined.
std::optional<Origin> CallComparison::ignored_origin(const DifferingValue& value) const {
  for (size_t side = 0; side < 2; ++side) {
    const std::optional<CallEdge>& edge = last_ignored_[side];
    if (edge && edge->site && !edge->result_is_unused && value.bits[0] != value.bits[1] &&
        (edge->call.result->value & UINT32_MAX) == low_halves(value.bits)[side])
      return Origin{{Source::Kind::call, context_.callees[edge->callee].name},
                    location_of(*edge->site, edge->step),
                    {{Role::result, value.shown.values}}};
  }
  return std::nullopt;
}

void CallComparison::note_parting() {
  context_.findings.note(mismatch(1, Label::unseen), [&](Findings::Entry& entry) {
    place(entry.difference);
    entry.difference.outcomes = {action(0), action(1)};
  });
  Findings::Entry* const entry = context_.findings.last_entry();
  parting_ = entry ? &entry->difference : nullptr;
}

// A call is passed over, with all inside it, on the side that has more calls of that function left.
size_t CallComparison::side_to_move() const {
  const auto urgency = [&](size_t side) {
    const CallEdge* const head = heads()[side];
    const bool is_call = head && head->kind != Kind::leave;
    const int64_t surplus = is_call ? surplus_[head->callee] * (side == 0 ? 1 : -1) : 0;
    return std::tuple(head != nullptr, alone_[side] != 0, is_call, surplus > 0);
  };
  return urgency(0) >= urgency(1) ? 0 : 1;
}

Findings::Mismatch CallComparison::mismatch(uint64_t salt, Label cause) const {
  const CallEdge& edge = *heads()[heads()[0] ? 0 : 1];
  const uint64_t place =
      (uint64_t{edge.callee} << 1 | salt) << 32 | (edge.site ? edge.site->id : 0);
  const auto step = [&](size_t side) {
    return heads()[side] ? heads()[side]->step : lanes_[side]->last_number();
  };
  return {Level::calls, place, {step(0), step(1)}, cause};
}

StepLocation CallComparison::location(size_t side) const {
  const CallEdge* const head = heads()[side];
  return head && head->site ? location_of(*head->site, head->step) : last_location(*lanes_[side]);
}

void CallComparison::place(Difference& difference) const {
  place_at(difference, lanes_, nullptr, {location(0), location(1)});
  if (heads()[0] && heads()[0]->site) difference.backtrace = {frame_at(*heads()[0]->site)};
  for (auto call = open_.rbegin();
       call != open_.rend() && difference.backtrace.size() < most_frames; ++call)
    if (call->site->function != call->function || call->site->flow == Flow::call)
      difference.backtrace.push_back(frame_at(*call->site));
}

const std::string& CallComparison::name_of(const CallEdge& edge) const {
  return edge.call.name.empty() ? context_.callees[edge.callee].name : edge.call.name;
}

Action CallComparison::action(size_t side) const {
  const CallEdge* const head = heads()[side];
  if (!head) return next_action(*lanes_[side]);
  if (head->kind == Kind::leave) return {Action::Kind::returns, name_of(*head)};
  return {Action::Kind::calls, name_of(*head), 0, arguments_of(*head, lanes_[side]->process())};
}

}  // namespace ripwalk::analysis::diff
