#include "analysis/profile/call_follower.h"

#include <algorithm>

#include "abi/names/clones.h"

namespace ripwalk::analysis {

void CallFollower::accept(const Event& event) {
  if (const auto* packed = std::get_if<PackedSteps>(&event)) return follow(*packed);
  if (const auto* steps = std::get_if<Steps>(&event)) {
    Runner runner{machine_.thread(steps->thread), steps->first};
    follow(runner, steps->steps);
    clocks_[steps->thread] = runner.clock;
    return;
  }
  if (const auto* folded = std::get_if<Folded>(&event)) follow(*folded);
  if (const auto* exec = std::get_if<Exec>(&event)) follow(*exec);
  machine_.apply(event);
  if (const auto* state = std::get_if<State>(&event)) follow(*state);
}

// The new program numbers its stacks anew.
void CallFollower::follow(const Exec& exec) {
  auto entry = stacks_.lower_bound({exec.process, {}});
  for (; entry != stacks_.end() && entry->first.first == exec.process;
       entry = stacks_.erase(entry)) {
    leave_until(entry->second, 0);
    std::erase_if(running_, [&](const auto& running) { return running.second == &entry->second; });
  }
}

void CallFollower::finish() {
  for (auto& [key, stack] : stacks_) leave_until(stack, 0);
}

CallingStack& CallFollower::stack_of(ThreadNumber number) {
  const ThreadState& state = machine_.thread(number);
  const auto [entry, is_new] = stacks_.try_emplace({state.process->number, state.calls.stack()});
  CallingStack& found = entry->second;
  CallingStack*& previous = running_[number];
  if (is_new)
    found = {.process = state.process->number,
             .id = stack_count_++,
             .is_coroutine = previous != nullptr};
  found.clock = std::max(found.clock, clocks_[number]);
  found.thread = number;
  return *(previous = &found);
}

const ProfiledFunction& CallFollower::callee_named(std::string_view name, std::string_view module) {
  const ProfiledFunction*& known = by_name_[{std::string(name), std::string(module)}];
  if (!known) {
    known = &callees_.emplace_back(ProfiledFunction{static_cast<uint32_t>(callees_.size()),
                                                    std::string(name), std::string(module)});
  }
  return *known;
}

const ProfiledFunction& CallFollower::callee_at(const CallingStack& stack, Address rip,
                                                const std::string& loc) {
  const Module* module = process_of(stack).module_at(rip);
  return callee_named(loc.empty() ? "[unknown]" : abi::owner_of_cold_piece(function_of(loc)),
                      module ? file_name_of(*module) : "");
}

// Stripped code has only its module's name, so it is named after the place where it was entered.
const ProfiledFunction& CallFollower::callee_first_at(const CallingStack& stack, const Step& step) {
  const ProfiledFunction& named = callee_at(stack, step.site->rip, step.site->loc);
  if (named.name != named.module) return named;
  const auto open =
      std::ranges::find_if(stack.calls.rbegin(), stack.calls.rend(),
                           [&](const OpenCall& call) { return call.depth <= step.depth; });
  const bool goes_on = open != stack.calls.rend() && open->depth == step.depth &&
                       function_of(open->callee->name) == named.module;
  return goes_on ? *open->callee : callee_named(step.site->loc, named.module);
}

void CallFollower::leave_until(CallingStack& stack, size_t size) {
  for (; stack.calls.size() > size; stack.calls.pop_back()) on_leave(stack);
}

void CallFollower::return_to(CallingStack& stack, int32_t depth) {
  for (; !stack.calls.empty() && stack.calls.back().depth > depth; stack.calls.pop_back())
    on_leave(stack);
}

// Makes `call` the innermost one, unless it is open already.
void CallFollower::move_to(CallingStack& stack, OpenCall call) {
  std::vector<OpenCall>& calls = stack.calls;
  return_to(stack, call.depth);
  if (!calls.empty() && calls.back().depth == call.depth) {
    if (calls.back().callee == call.callee) return;
    call.from = calls.back().from;
    leave_until(stack, calls.size() - 1);
  } else {
    call.from = stack.last_site;
  }
  call.steps_before = stack.steps;
  calls.push_back(call);
  on_enter(stack);
}

[[gnu::always_inline]] inline CallingStack& CallFollower::arrive(Runner& runner, const Site& first,
                                                                 int32_t depth) {
  runner.state.arrive_at(first, depth);
  if (std::exchange(runner.number, runner.state.calls.stack()) != runner.state.calls.stack())
    runner.stack = &stack_of(runner.state.number);
  runner.stack->clock = runner.clock;
  return *runner.stack;
}

[[gnu::always_inline]] inline void CallFollower::end_stretch(Runner& runner, uint64_t steps,
                                                             int32_t depth) {
  CallingStack& stack = *runner.stack;
  const ThreadState& state = runner.state;
  stack.steps += steps;
  stack.clock = runner.clock += steps;
  const bool has_returned = state.last_flow == Flow::ret;
  stack.last_site = has_returned ? nullptr : state.last_site;
  // Its next call may be at the same depth, with no step of the caller between.
  // And the code that switches to a new stack is not the caller of what it jumps to.
  if ((has_returned || state.calls.is_landing()) && state.calls.stack() == runner.number)
    return_to(stack, depth - 1);
}

void CallFollower::follow(Runner& runner, std::span<const Step> steps) {
  const auto callee_of = [&](const Step& step) {
    const Site& site = *step.site;
    if (site.id >= by_site_.size()) by_site_.resize(site.id + 1);
    if (!by_site_[site.id]) by_site_[site.id] = &callee_first_at(*runner.stack, step);
    return by_site_[site.id];
  };
  ThreadState& state = runner.state;
  for (auto next = steps.begin(); next != steps.end();) {
    const auto first = next;
    CallingStack& stack = arrive(runner, *first->site, first->depth);
    const ProfiledFunction* const callee = callee_of(*first);
    move_to(stack, {.callee = callee, .depth = first->depth, .entry = first->site});
    do state.follow_calls(*next++);
    while (next != steps.end() && state.last_flow < Flow::indirect_jump &&
           !next[-1].site->loads_rsp && next->depth == first->depth && callee_of(*next) == callee);
    on_steps(stack, {first, next});
    end_stretch(runner, next - first, first->depth);
  }
}

void CallFollower::follow_first_run(Runner& runner, const PackedBlock& block) {
  unpacked_.clear();
  unpack(block, unpacked_);
  follow(runner, unpacked_.steps());
  const ProfiledFunction* const callee = by_site_[block.shape->first->id];
  const auto has_it = [&](const BlockShape::Member& one) {
    return by_site_[one.site->id] == callee;
  };
  if (std::ranges::all_of(block.shape->members, has_it)) by_shape_[*block.shape] = callee;
}

void CallFollower::follow(const PackedSteps& steps) {
  Runner runner{machine_.thread(steps.thread), steps.first};
  for (const PackedBlock& block : steps.blocks) {
    const BlockShape& shape = *block.shape;
    const ProfiledFunction* const callee = by_shape_[shape];
    if (!callee) [[unlikely]] {
      follow_first_run(runner, block);
      continue;
    }
    CallingStack& stack = arrive(runner, *shape.first, block.depth);
    if (stack.calls.empty() || stack.calls.back().depth != block.depth ||
        stack.calls.back().callee != callee)
      move_to(stack, {.callee = callee, .depth = block.depth, .entry = shape.first});
    runner.state.follow_calls(block);
    on_block(stack, block);
    end_stretch(runner, shape.step_count, block.depth);
  }
  clocks_[steps.thread] = runner.clock;
}

void CallFollower::on_block(CallingStack& stack, const PackedBlock& block) {
  unpacked_.clear();
  unpack(block, unpacked_);
  on_steps(stack, unpacked_.steps());
}

// Opens the calls that were made before the State, as far out as the trace's own depth 0.
void CallFollower::follow(const State& state) {
  if (state.reason != State::Reason::start) return;
  CallingStack& stated = stack_of(state.thread);
  stated.last_site = nullptr;
  const Backtrace& frames = state.backtrace;
  size_t count = frames.size();
  if (!machine_.header().attached)
    count = std::min<int64_t>(count, std::max<int64_t>(state.depth + int64_t{1}, 0));
  if (machine_.header().scope.reach != Scope::Reach::all)
    for (size_t i = count; i-- > 0;)
      if (function_of(frames[i].loc) == "main") {
        count = i + 1;
        break;
      }
  if (!state.dropped) leave_until(stated, 0);
  if (state.delta) {
    for (size_t index = count; index-- > 1;)
      move_to(stated, {.callee = &callee_at(stated, frames[index].rip, frames[index].loc),
                       .depth = static_cast<int32_t>(state.depth - index)});
    return;
  }
  for (size_t open = 0; open + 1 < count; ++open) {
    const size_t index = count - 1 - open;
    const ProfiledFunction& callee = callee_at(stated, frames[index].rip, frames[index].loc);
    if (open < stated.calls.size() && stated.calls[open].callee == &callee) continue;
    leave_until(stated, open);
    move_to(stated, {.callee = &callee, .depth = static_cast<int32_t>(state.depth - index)});
  }
}

void CallFollower::follow(const Folded& folded) {
  CallingStack& folding = stack_of(folded.thread);
  const std::string_view name =
      folded.call.name.empty() ? std::string_view("[unknown]") : folded.call.name;
  move_to(folding, {.callee = &callee_named(name, folded.module), .depth = folded.depth});
  on_folded(folding, folded);
  folding.last_site = nullptr;
  if (folded.ending != Folded::Ending::callback) return_to(folding, folded.depth - 1);
}

}  // namespace ripwalk::analysis
