#include "analysis/filters/last_steps.h"

#include <algorithm>
#include <set>
#include <utility>

#include "analysis/machine/held_sites.h"
#include "model/event_kinds.h"

namespace ripwalk::analysis {
namespace {

// A folded call can make system calls without end and no step. This many are kept beyond N.
constexpr uint64_t spare_events = 4096;
constexpr size_t most_spare_batches = 4;

uint64_t footprint_of(const Event& event) {
  uint64_t total = sizeof event;
  const auto add = [&](const std::vector<MemoryBlock>& blocks) {
    for (const MemoryBlock& block : blocks) total += sizeof block + block.bytes.size();
  };
  if (const auto* state = std::get_if<State>(&event)) {
    add(state->stack);
    total += ripwalk::footprint_of(state->backtrace);
  } else if (const auto* syscall = std::get_if<Syscall>(&event)) {
    add(syscall->reads);
    add(syscall->writes);
  } else if (const auto* folded = std::get_if<Folded>(&event)) {
    total += folded->writes.size() * sizeof(AddressRange);
  }
  return total;
}

}  // namespace

void LastSteps::accept(const Event& event) {
  if (const auto* steps = std::get_if<Steps>(&event)) {
    hold(*steps);
    while (kept_ > wanted_) drop_oldest(kept_ - wanted_);
    syscall_bytes_ = 0;
    return keep_within_memory();
  }
  held_.push_back({.event = std::make_unique<Event>(event)});
  bytes_ += footprint_of(*held_.back().event);
  if (std::holds_alternative<Syscall>(event)) {
    syscall_bytes_ += footprint_of(event);
    const uint64_t beyond_spare = std::max(++held_syscalls_ / 2, spare_events) - spare_events;
    if (beyond_spare > wanted_ || syscall_bytes_ > most_bytes_ / 4) thin_out_syscalls();
  }
  if (std::holds_alternative<End>(event)) return release();
  keep_within_memory();
}

void LastSteps::keep_within_memory() {
  while (bytes_ + held_.size() * sizeof(Held) > most_bytes_ && held_.size() > 1) {
    lacked_memory_ = true;
    drop_oldest(UINT64_MAX);
  }
}

void LastSteps::finish() {
  release();
  out_.finish();
}

std::unordered_set<const Site*> LastSteps::sites_held() const {
  std::unordered_set<const Site*> sites = sites_held_by(machine_);
  for (const Held& held : held_)
    if (held.batch)
      for (const Step& step : held.steps()) sites.insert(step.site);
  return sites;
}

StepBatch& LastSteps::open_batch() {
  if (!batches_.empty()) bytes_ += batches_.back()->footprint();
  if (spare_batches_.empty()) spare_batches_.push_back(std::make_unique<StepBatch>());
  batches_.push_back(std::move(spare_batches_.back()));
  spare_batches_.pop_back();
  return *batches_.back();
}

void LastSteps::hold(const Steps& steps) {
  if (steps.steps.empty()) return;
  // Short runs share a batch, since a batch takes much the same memory however little it holds.
  if (steps.spent && steps.steps.size() >= StepBatch::usual_size * 3 / 4) {
    std::swap(open_batch(), *steps.spent);
  } else {
    StepBatch& batch =
        batches_.empty() || batches_.back()->full() ? open_batch() : *batches_.back();
    for (const Step& step : steps.steps) batch.add_copy(step);
  }
  StepBatch* const batch = batches_.back().get();
  held_.push_back(
      {nullptr, steps.thread, batch, batch->size() - steps.steps.size(), batch->size()});
  kept_ += steps.steps.size();
}

// Removes the older half of them. The last of each thread's stays, to say that writes are missing.
void LastSteps::thin_out_syscalls() {
  std::map<ThreadNumber, Held*> previous;
  const uint64_t remaining = held_syscalls_ / 2;
  for (auto held = held_.begin(); held != held_.end() && held_syscalls_ > remaining; ++held) {
    auto* syscall = held->event ? std::get_if<Syscall>(held->event.get()) : nullptr;
    if (!syscall) {
      previous.erase(held->event ? acting_thread(*held->event).value_or(ThreadNumber{})
                                 : held->thread);
    } else if (Held* older = std::exchange(previous[syscall->thread], &*held)) {
      bytes_ -= footprint_of(*older->event);
      older->event.reset();
      syscall->call.unlisted_writes = true;
      --held_syscalls_;
    }
  }
  std::erase_if(held_, [](const Held& held) { return !held.event && !held.batch; });
  syscall_bytes_ /= 2;
}

void LastSteps::drop_oldest(uint64_t most_steps) {
  Held& oldest = held_.front();
  if (oldest.event) {
    const Event& event = *oldest.event;
    machine_.apply(event);
    bytes_ -= footprint_of(event);
    held_syscalls_ -= std::holds_alternative<Syscall>(event);
    // Regions may move any number of times, and only their last places matter.
    if (!acting_thread(event) && !std::holds_alternative<Region>(event)) out_.accept(event);
    held_.pop_front();
    return;
  }
  const size_t count = std::min<uint64_t>(oldest.end - oldest.begin, most_steps);
  machine_.apply(Steps{.thread = oldest.thread, .steps = oldest.steps().first(count)});
  oldest.begin += count;
  kept_ -= count;
  dropped_ += count;
  if (oldest.begin < oldest.end) return;
  if (oldest.end == oldest.batch->size()) {
    if (batches_.size() > 1) bytes_ -= oldest.batch->footprint();
    oldest.batch->clear();
    if (spare_batches_.size() < most_spare_batches)
      spare_batches_.push_back(std::move(batches_.front()));
    batches_.pop_front();
  }
  held_.pop_front();
}

const Site* LastSteps::next_site_of(ThreadNumber thread) const {
  const auto next = std::ranges::find_if(held_, [&](const Held& held) {
    return held.event ? acting_thread(*held.event) == thread : held.thread == thread;
  });
  return next == held_.end() || next->event ? nullptr : next->steps().front().site;
}

void LastSteps::open_with_states() {
  while (kept_ > 0 && held_.front().event) drop_oldest(0);
  std::set<ProcessNumber> described;
  for (const auto& [number, thread] : machine_.threads()) {
    if (thread.ended || !described.insert(thread.process->number).second) continue;
    for (Region region : thread.process->regions) {
      region.process = thread.process->number;
      out_.accept(region);
    }
  }
  for (const auto& [number, thread] : machine_.threads()) {
    if (thread.ended || !thread.started) continue;
    const Site* const next = next_site_of(number);
    State state = machine_.state_of(thread, next);
    if (kept_ > 0 && held_.front().thread == number) state.depth = held_.front().steps()[0].depth;
    state.dropped = dropped_;
    out_.accept(state);
  }
}

void LastSteps::release() {
  if (held_.empty()) return;
  if (dropped_ > 0 || lacked_memory_) open_with_states();
  uint64_t number = 0;
  // What the sink fails on is not sent again by finish().
  for (Held& held : std::exchange(held_, {})) {
    if (!held.event) {
      out_.accept(Steps{.thread = held.thread, .first = number, .steps = held.steps()});
      number += held.steps().size();
      continue;
    }
    auto* state = std::get_if<State>(held.event.get());
    if (state && dropped_ == 0 && number == 0) state->dropped = 0;
    if (auto* end = std::get_if<End>(held.event.get())) end->steps = kept_;
    out_.accept(*held.event);
  }
}

}  // namespace ripwalk::analysis
