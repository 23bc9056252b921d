#include "analysis/diff/pairing/trace_cursor.h"

#include <utility>

#include "abi/call_traits.h"
#include "model/event_kinds.h"

namespace ripwalk::analysis::diff {
namespace {

// A thread or a process. One that is traced has a ThreadStart.
bool makes_task(const Call& call) {
  return abi::traits_of(call.name).role == abi::Role::clone && call.result &&
         static_cast<int32_t>(call.result->value) > 0;
}

}  // namespace

TraceCursor::TraceCursor(EventSource& source, Follow follow) : source_(source), machine_(follow) {
  source_.rewind();
  source_.allow_packed(true);
  // The header comes now, since the other side may ask for a lane before this one is read.
  if (const Event* const header = next()) machine_.apply(*header);
}

void TraceCursor::rewind() {
  for (auto& [number, lane] : lanes_) lane.start_over();
  source_.rewind();
  source_.allow_packed(true);
  processes_.clear();
  last_to_act_.clear();
  summary_ = {};
  written_ = {};
  at_end_ = false;
}

ThreadCursor& TraceCursor::lane(ThreadNumber thread) {
  const auto [entry, added] = lanes_.try_emplace(thread, machine_, files_, thread);
  if (added && at_end_) entry->second.close(ending());
  return entry->second;
}

const Event* TraceCursor::next() {
  if (lender_) std::exchange(lender_, nullptr)->keep_steps();
  const Event* const event = source_.next();
  at_end_ = event == nullptr;
  if (event) summarise(*event);
  return event;
}

void TraceCursor::summarise(const Event& event) {
  summary_.steps += step_count_of(event);
  if (const auto* steps = std::get_if<Steps>(&event)) {
    for (const Step& step : steps->steps) {
      if (!step.syscall()) continue;
      written_.follow(processes_[steps->thread], step);
      summary_.untraced_children += makes_task(*step.syscall());
    }
  } else if (const auto* folded = std::get_if<Folded>(&event)) {
    summary_.folded_calls += !folded->resumed;
    summary_.has_opaque_calls = summary_.has_opaque_calls || may_read_unseen_data(*folded);
    written_.follow(*folded);
  } else if (const auto* syscall = std::get_if<Syscall>(&event)) {
    written_.follow(processes_[syscall->thread], *syscall);
    summary_.untraced_children += makes_task(syscall->call);
  } else if (std::holds_alternative<ThreadStart>(event)) {
    summary_.untraced_children -= summary_.steps > 0;
  } else if (const auto* function = std::get_if<const Function*>(&event)) {
    written_.follow(**function);
  } else if (const auto* module = std::get_if<Module>(&event)) {
    summary_.build_ids.insert(module->build_id);
  } else if (const auto* header = std::get_if<Header>(&event)) {
    summary_.header = *header;
  } else if (const auto* exit = std::get_if<Exit>(&event); exit && !exit->thread) {
    exits_[exit->process] = exit->status;
  } else if (const auto* end = std::get_if<End>(&event)) {
    summary_.end = *end;
  }
}

// What changes a process waits in line too, so that the steps before it are seen as they were.
std::optional<ThreadNumber> TraceCursor::owner_of(const Event& event) {
  if (const auto thread = acting_thread(event)) {
    machine_.thread(*thread);  // takes in the functions that were just named
    return last_to_act_[processes_[*thread]] = *thread;
  }
  if (const auto* fork = std::get_if<Fork>(&event)) return fork->thread;
  if (const auto* exec = std::get_if<Exec>(&event))
    return last_to_act_[exec->process] = exec->thread;
  if (const auto* module = std::get_if<Module>(&event)) return speaker_for(module->process, event);
  if (const auto* region = std::get_if<Region>(&event))
    return region->thread ? region->thread : speaker_for(region->process, event);
  if (const auto* start = std::get_if<ThreadStart>(&event)) {
    processes_[start->thread] = start->process;
    last_to_act_.try_emplace(start->process, start->thread);
    machine_.apply(event);
    lane(start->thread).set_tid(start->tid);
  } else {
    machine_.apply(event);
  }
  return std::nullopt;
}

std::optional<ThreadNumber> TraceCursor::speaker_for(ProcessNumber process, const Event& event) {
  if (const auto last = last_to_act_.find(process); last != last_to_act_.end()) return last->second;
  machine_.apply(event);
  return std::nullopt;
}

std::vector<ThreadNumber> TraceCursor::read(const std::function<bool(ThreadNumber)>& is_wanted) {
  const Event* const event = next();
  if (!event) return close_lanes();
  const std::optional<ThreadNumber> thread = owner_of(*event);
  if (!thread || !is_wanted(*thread)) return {};
  lender_ = &lane(*thread);
  lender_->push(*event, summary_.steps);
  return {*thread};
}

// An Exit doesn't close a lane: only the End tells whether tracing had stopped before it.
std::vector<ThreadNumber> TraceCursor::close_lanes() {
  std::vector<ThreadNumber> closed;
  for (auto& [number, lane] : lanes_) {
    lane.close(ending());
    closed.push_back(number);
  }
  return closed;
}

ThreadCursor::Ending TraceCursor::ending() const {
  return covers_scope(summary_) ? ThreadCursor::Ending::whole : ThreadCursor::Ending::cut;
}

bool covers_scope(const TraceSummary& trace) { return trace.end && trace.end->covers_scope(); }

}  // namespace ripwalk::analysis::diff
