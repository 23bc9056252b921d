#include "analysis/diff/calls/call_reader.h"

#include <algorithm>
#include <climits>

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

bool sets_frame_pointer(const Site& site) {
  const auto bytes = site.bytes.span();
  return bytes.size() >= 2 && bytes.size() <= 3 && bytes[bytes.size() - 2] == 0x89 &&
         bytes.back() == 0xe5;
}

// A stub, or a piece that was split off a function.
bool is_no_function(std::string_view name) {
  return name.ends_with("@plt") || name.find(".cold") != std::string_view::npos ||
         name.find(".part.") != std::string_view::npos;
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
      if (state && state->reason == State::Reason::start) leave_down_to(INT32_MIN, Return::unseen);
      lane_.pop();
    }
  }
  return true;
}

SiteRole CallReader::role_of(const Site& site) {
  SiteRole role{.effects = Effects::of(site)};
  if (!site.inlined.empty()) callees_[callees_.id_of(site.inlined)].is_inlined[side_] = true;
  if (!site.function || is_no_function(site.function->name)) return role;
  const CalleeId callee = callees_.id_of(site.function->name);
  callees_[callee].has_frame[side_] |= sets_frame_pointer(site);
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
  const int32_t depth = step.depth;
  const SiteRole& role = roles_.get(site, [&](const Site& fresh) { return role_of(fresh); });
  if (watch_left_ > 0) watch_result(step, role.effects);
  leave_down_to(depth + 1, Return::unseen);
  if (role.entry_of) enter(*role.entry_of, step);
  for (const Access& write : step.writes())
    if (!open_.empty() && (!write.on_stack || write.address > open_.back().frame_end))
      note_effect();
  if (const Call* call = step.syscall()) add_whole(*call, &site, lane_.number());
  lane_.pop();
  if (site.flow == Flow::ret) leave_down_to(depth, Return::seen);
}

void CallReader::take_folded(Folded folded) {
  leave_down_to(folded.depth + 1, Return::unseen);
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
  if (folded.ending == Folded::Ending::returned) leave_down_to(folded.depth, Return::seen);
}

void CallReader::enter(CalleeId callee, const Step& step) {
  if (!open_.empty() && open_.back().callee == callee) {
    // It may only pass to another variant of itself, as destructors do.
    if (open_.back().entry != step.site) return;
    callees_[callee].calls_itself = true;
    if (open_.back().depth == step.depth || callees_[callee].only_outermost) return;
  }
  watch_left_ = 0;
  open_.push_back({callee, step.depth, step.site, lane_.registers().rsp()});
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
  if (!open_.empty()) callees_[open_.back().callee].has_effects = true;
}

void CallReader::add_whole(Call call, const Site* site, uint64_t step) {
  note_effect();
  watch_left_ = 0;
  edges_.push_back(
      {CallEdge::Kind::whole, callees_.id_of(call.name), site, step, nullptr, std::move(call)});
}

void CallReader::leave_down_to(int32_t depth, Return how) {
  for (; !open_.empty() && open_.back().depth >= depth; open_.pop_back()) {
    const Open& open = open_.back();
    if (open_.size() > 1)
      callees_[open_.end()[-2].callee].has_effects |= callees_[open.callee].has_effects;
    CallEdge& edge =
        edges_.emplace_back(CallEdge{CallEdge::Kind::leave, open.callee, lane_.last_site(),
                                     lane_.last_number(), open.entry->function});
    if (how == Return::seen) edge.call.result = result_of(*open.entry, lane_.registers());
    edge.result_is_unused = edge.call.result && edge.call.result->type == ArgumentType::unknown;
    watch_left_ = edge.call.result ? watched_steps : 0;
  }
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
