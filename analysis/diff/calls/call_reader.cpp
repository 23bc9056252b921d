#include "analysis/diff/calls/call_reader.h"

#include <algorithm>
#include <climits>

#include "abi/names/clones.h"
#include "analysis/machine/number_in.h"
#include "x86/bits.h"

namespace ripwalk::analysis::diff {
namespace {

constexpr int watched_steps = 16;

// Structures are left out, since their padding differs between builds.
std::optional<Argument> typed(const Type& type, uint64_t bits, Architecture architecture) {
  const uint64_t room = type.kind == TypeKind::floating ? 8 : word_size(architecture);
  if (type.size == 0 || type.size > room) return std::nullopt;
  const uint64_t value = x86::truncate(bits, type.size);
  switch (type.kind) {
    case TypeKind::signed_integer:
      return Argument{static_cast<uint64_t>(x86::sign_extend(bits, type.size)),
                      ArgumentType::int64};
    case TypeKind::unsigned_integer:
    case TypeKind::boolean: return Argument{value, ArgumentType::size};
    case TypeKind::character:
      return Argument{value, type.size == 1 ? ArgumentType::character : ArgumentType::size};
    case TypeKind::floating:
      return Argument{value, type.size == 4 ? ArgumentType::float32 : ArgumentType::float64};
    case TypeKind::pointer: return Argument{value, ArgumentType::pointer};
    default: return std::nullopt;
  }
}

Argument argument_for(const Parameter& parameter, const ThreadCursor& lane,
                      Architecture architecture) {
  uint64_t bits = 0;
  if (parameter.reg) {
    bits = number_in(lane.registers().bytes(*parameter.reg));
  } else {
    const auto bytes =
        std::span(reinterpret_cast<uint8_t*>(&bits), std::min<size_t>(parameter.type.size, 8));
    const Address cfa = lane.registers().rsp() + word_size(architecture);
    if (!parameter.cfa_offset ||
        lane.process().memory.read(cfa + *parameter.cfa_offset, bytes) != bytes.size())
      return {};
  }
  return typed(parameter.type, bits, architecture).value_or(Argument{});
}

// Without debug information the result is rax, until the caller shows whether there is one.
std::optional<Argument> result_of(const Site& entry, const Registers& registers) {
  if (!entry.function || entry.function->src.empty()) return Argument{registers[Register::rax]};
  const Type& type = entry.function->result;
  if (type.kind != TypeKind::floating)
    return typed(type, registers[Register::rax], entry.architecture);
  if (entry.architecture == Architecture::x86_32) return std::nullopt;
  return typed(type, number_in(registers.bytes(Register::vector0)), entry.architecture);
}

}  // namespace

bool CallReader::ready() {
  while (edges_.empty() || watch_left_ > 0) {
    if (!lane_.ready()) return false;
    if (!lane_.step()) watch_left_ = 0;
    if (lane_.ended()) break;
    if (const Step* step = lane_.step()) {
      take_step(*step);
    } else if (const auto* folded = lane_.event<Folded>()) {
      take_folded(*folded);
    } else {
      const auto* state = lane_.event<State>();
      if (state && state->reason == State::Reason::start)
        open_.end_all([&](const std::vector<Open>& calls) { leave(calls, Return::unseen); });
      lane_.pop();
    }
  }
  return true;
}

SiteRole CallReader::role_of(const Site& site) {
  SiteRole role{.effects = Effects::of(site)};
  if (!site.inlined.empty()) callees_[callees_.id_of(site.inlined)].is_inlined[side_] = true;
  if (!site.function || abi::is_stub(site.function->name) || abi::is_piece(site.function->name))
    return role;
  const CalleeId callee = callees_.id_of(site.function->name);
  callees_[callee].has_frame[side_] |= role.effects.output(Register::rbp) &&
                                       role.effects.semantics.value_inputs.size() == 1 &&
                                       role.effects.semantics.value_inputs[0].reg == Register::rsp;
  if (site.rip != site.function->range.start) return role;
  callees_[callee].is_traced = true;
  callees_[callee].size[side_] = site.function->range.size();
  callees_[callee].is_in_cxx_header |=
      site.function->src.find("/include/c++/") != std::string::npos;
  role.entry_of = callee;
  return role;
}

void CallReader::take_step(const Step& step) {
  const Site& site = *step.site;
  const SiteRole& role = roles_.get(site, [&](const Site& fresh) { return role_of(fresh); });
  if (watch_left_ > 0) watch_result(step, role.effects);
  return_to(lane_.level(), Return::unseen);
  if (role.entry_of) enter(*role.entry_of, step);
  for (const Access& write : step.writes())
    if (!open_.running().empty() &&
        (!write.on_stack || write.address > open_.running().back().frame_end))
      note_effect();
  if (const Call* call = step.syscall()) add_whole(*call, &site, lane_.number());
  lane_.pop();
  if (lane_.thread().last_flow == Flow::ret) return_to(lane_.thread().calls.level(), Return::seen);
}

void CallReader::take_folded(Folded folded) {
  const CallLevel level = lane_.level();
  return_to(level, Return::unseen);
  if (!folded.resumed) {
    callees_[callees_.id_of(folded.call.name)].is_in_libm |= folded.module.starts_with("libm.");
    add_whole(std::move(folded.call), lane_.last_site(), lane_.last_number());
  }
  const bool needs_watching = !folded.resumed && edges_.back().call.result &&
                              edges_.back().call.result->type == ArgumentType::unknown;
  lane_.pop();
  if (needs_watching) {
    edges_.back().result_is_unused = true;
    watch_left_ = watched_steps;
  }
  // It returns for the functions that jumped to it.
  if (folded.ending == Folded::Ending::returned)
    return_to({level.stack, level.depth - 1}, Return::seen);
}

void CallReader::enter(CalleeId callee, const Step& step) {
  if (!open_.running().empty() && open_.running().back().callee == callee) {
    // It may only pass to another variant of itself, as destructors do.
    if (open_.running().back().entry != step.site) return;
    callees_[callee].calls_itself = true;
    if (open_.running().back().depth == step.depth || callees_[callee].only_outermost) return;
  }
  watch_left_ = 0;
  open_.running().push_back({callee, step.depth, step.site, lane_.registers().rsp()});
  const Function& function = *step.site->function;
  const Site* const caller = lane_.thread().last_site;
  CallEdge& edge =
      edges_.emplace_back(CallEdge{CallEdge::Kind::enter, callee, caller ? caller : step.site,
                                   caller ? lane_.last_number() : lane_.number(), &function});
  for (const Parameter& parameter : function.parameters)
    edge.call.args.push_back(argument_for(parameter, lane_, step.site->architecture));
}

// The callers learn of it when the call ends.
void CallReader::note_effect() {
  if (!open_.running().empty()) callees_[open_.running().back().callee].has_effects = true;
}

void CallReader::add_whole(Call call, const Site* site, uint64_t step) {
  note_effect();
  watch_left_ = 0;
  edges_.push_back(
      {CallEdge::Kind::whole, callees_.id_of(call.name), site, step, nullptr, std::move(call)});
}

void CallReader::return_to(CallLevel level, Return how) {
  open_.return_to(level, [&](const std::vector<Open>& calls) { leave(calls, how); });
}

void CallReader::leave(const std::vector<Open>& calls, Return how) {
  const Open& open = calls.back();
  if (calls.size() > 1)
    callees_[calls.end()[-2].callee].has_effects |= callees_[open.callee].has_effects;
  CallEdge& edge =
      edges_.emplace_back(CallEdge{CallEdge::Kind::leave, open.callee, lane_.last_site(),
                                   lane_.last_number(), open.entry->function});
  if (how == Return::seen) edge.call.result = result_of(*open.entry, lane_.registers());
  edge.result_is_unused = edge.call.result && edge.call.result->type == ArgumentType::unknown;
  watch_left_ = edge.call.result ? watched_steps : 0;
}

// An optimiser may drop a result that no caller reads; and what is read tells an unknown one's
// size.
void CallReader::watch_result(const Step& step, const Effects& effects) {
  --watch_left_;
  CallEdge& edge = edges_.back();
  Argument& result = *edge.call.result;
  const bool is_floating =
      result.type == ArgumentType::float32 || result.type == ArgumentType::float64;
  const Register holder = is_floating ? Register::vector0 : Register::rax;
  const auto& inputs = effects.semantics.value_inputs;
  const auto read = std::ranges::find(inputs, holder, &x86::RegisterPart::reg);
  const bool is_pushed =
      step.write_count != 0 && effects.output(Register::rsp);  // only to align rsp
  if (read != inputs.end() && !is_pushed) {
    if (result.type == ArgumentType::unknown && read->size < 8)
      result = {x86::truncate(result.value, read->size),
                read->size == 1 ? ArgumentType::character : ArgumentType::int32};
    edge.result_is_unused = false;
    watch_left_ = 0;
  } else if (effects.output(holder) || (step.site->flow == Flow::call && !is_floating)) {
    edge.result_is_unused = true;
    watch_left_ = 0;
  } else if (step.site->flow != Flow::next) {
    watch_left_ = 0;
  }
}

}  // namespace ripwalk::analysis::diff
