#include "analysis/profile/call_follower.h"

#include <algorithm>

#include "abi/names/clones.h"

namespace ripwalk::analysis {

void CallFollower::accept(const Event& event) {
  if (const auto* steps = std::get_if<Steps>(&event)) return follow(*steps);
  if (const auto* state = std::get_if<State>(&event)) return follow(*state);
  if (const auto* folded = std::get_if<Folded>(&event)) return follow(*folded);
  machine_.apply(event);
  if (const auto* exec = std::get_if<Exec>(&event)) leave_until(thread(exec->thread), 0);
}

void CallFollower::finish() {
  for (auto& [number, thread] : threads_) leave_until(thread, 0);
}

CallingThread& CallFollower::thread(ThreadNumber number) {
  const auto [entry, added] = threads_.try_emplace(number);
  if (added) entry->second = {number, machine_.thread(number).process->number};
  return entry->second;
}

const ProfiledFunction& CallFollower::callee_named(std::string_view name, std::string_view module) {
  const ProfiledFunction*& known = by_name_[{std::string(name), std::string(module)}];
  if (!known) {
    known = &callees_.emplace_back(ProfiledFunction{static_cast<uint32_t>(callees_.size()),
                                                    std::string(name), std::string(module)});
  }
  return *known;
}

const ProfiledFunction& CallFollower::callee_at(const CallingThread& thread, Address rip,
                                                const std::string& loc) {
  const Module* module = process_of(thread).module_at(rip);
  return callee_named(loc.empty() ? "[unknown]" : abi::owner_of_cold_piece(function_of(loc)),
                      module ? file_name_of(*module) : "");
}

// Stripped code has only its module's name, so it is named after the place where it was entered.
const ProfiledFunction& CallFollower::callee_first_at(const CallingThread& thread,
                                                      const Step& step) {
  const ProfiledFunction& named = callee_at(thread, step.site->rip, step.site->loc);
  if (named.name != named.module) return named;
  const auto open =
      std::ranges::find_if(thread.calls.rbegin(), thread.calls.rend(),
                           [&](const OpenCall& call) { return call.depth <= step.depth; });
  const bool goes_on = open != thread.calls.rend() && open->depth == step.depth &&
                       function_of(open->callee->name) == named.module;
  return goes_on ? *open->callee : callee_named(step.site->loc, named.module);
}

void CallFollower::leave_until(CallingThread& thread, size_t size) {
  for (; thread.calls.size() > size; thread.calls.pop_back()) on_leave(thread);
}

// Makes `call` the innermost one, unless it is open already.
void CallFollower::move_to(CallingThread& thread, OpenCall call) {
  std::vector<OpenCall>& calls = thread.calls;
  while (!calls.empty() && calls.back().depth > call.depth) leave_until(thread, calls.size() - 1);
  const Site* const last = thread.last_site;
  if (!calls.empty() && calls.back().depth == call.depth) {
    if (calls.back().callee == call.callee) return;
    call.from = calls.back().from;
    leave_until(thread, calls.size() - 1);
  } else if (last && last->flow != Flow::ret) {
    call.from = last;
  }
  call.steps_before = thread.steps;
  calls.push_back(call);
  on_enter(thread);
}

void CallFollower::follow(const Steps& steps) {
  CallingThread& stepping = thread(steps.thread);
  const auto callee_of = [&](const Step& step) {
    const Site& site = *step.site;
    if (site.id >= by_site_.size()) by_site_.resize(site.id + 1);
    if (!by_site_[site.id]) by_site_[site.id] = &callee_first_at(stepping, step);
    return by_site_[site.id];
  };
  stepping.clock = steps.first;
  for (std::span<const Step> rest = steps.steps; !rest.empty();) {
    const Step& first = rest.front();
    const ProfiledFunction* const callee = callee_of(first);
    move_to(stepping, {.callee = callee, .depth = first.depth, .entry = first.site});
    const auto end = std::ranges::find_if(rest, [&](const Step& step) {
      return step.depth != first.depth || callee_of(step) != callee;
    });
    const std::span run(rest.begin(), end);
    on_steps(stepping, run);
    stepping.steps += run.size();
    stepping.clock += run.size();
    stepping.last_site = run.back().site;
    // Its next call may be at the same depth, with no step of the caller between.
    if (stepping.last_site->flow == Flow::ret) leave_until(stepping, stepping.calls.size() - 1);
    rest = rest.subspan(run.size());
  }
}

// Opens the calls that were made before the State, as far out as the trace's own depth 0.
void CallFollower::follow(const State& state) {
  if (state.reason != State::Reason::start) return;
  CallingThread& stated = thread(state.thread);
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
  CallingThread& folding = thread(folded.thread);
  const std::string_view name =
      folded.call.name.empty() ? std::string_view("[unknown]") : folded.call.name;
  move_to(folding, {.callee = &callee_named(name, folded.module), .depth = folded.depth});
  on_folded(folding, folded);
  folding.last_site = nullptr;
  if (folded.ending != Folded::Ending::callback) leave_until(folding, folding.calls.size() - 1);
}

}  // namespace ripwalk::analysis
