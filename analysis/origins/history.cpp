#include "analysis/origins/history.h"

#include <algorithm>

#include "abi/syscalls/address_space.h"
#include "x86/locate.h"

namespace ripwalk::analysis {
namespace {

RegisterSet differences(const RegisterSubset& before, const RegisterSubset& after) {
  RegisterSet changed;
  for (size_t i = 0; i < register_count; ++i)
    changed[i] = after.present[i] &&
                 !(before.present[i] && std::ranges::equal(before.values.bytes(Register::rax + i),
                                                           after.values.bytes(Register::rax + i)));
  return changed;
}

RegisterSet null_arguments(const Call& call, const ThreadState& at_entry) {
  RegisterSet found;
  for (size_t i = 0; i < std::min(call.args.size(), argument_registers.size()); ++i) {
    const Argument& argument = call.args[i];
    const bool is_pointer =
        argument.type == ArgumentType::pointer || argument.type == ArgumentType::string;
    if (is_pointer && argument.value < page_size &&
        at_entry.value_of(argument_registers[i]) == argument.value)
      found.set(index_of(argument_registers[i]));
  }
  return found;
}

void resume(HistoryEntry& entry, const Interruption& ended, const RegisterSubset& after) {
  entry.registers = differences(ended.registers, after);
  entry.restored = ~entry.registers;
  entry.saved_at = ended.event;
}

}  // namespace

RegisterSet registers_made_by(const Folded& folded) {
  RegisterSet made;
  if (folded.ending == Folded::Ending::returned)
    for (const Register reg : {Register::rax, Register::vector0}) made.set(index_of(reg));
  else if (folded.ending != Folded::Ending::cut)
    made.set();
  return made;
}

std::span<const AddressRange> PastStep::ranges_of(const Port& port,
                                                  std::span<const AddressRange> all) {
  if (port.size == 0) return all;
  const AddressRange part = range_at(state_area + port.offset, port.size);
  port_ranges_.clear();
  for (const AddressRange range : all)
    if (range.overlaps(part)) port_ranges_.push_back(intersection(range, part));
  return port_ranges_;
}

void History::on_event(const Event& event) {
  if (std::holds_alternative<Steps>(event)) return;
  if (const auto* state = std::get_if<State>(&event))
    add(*state, machine_.thread(state->thread).interruption_ended_by(event));
  if (const auto* folded = std::get_if<Folded>(&event))
    add(*folded, machine_.thread(folded->thread).interruption_ended_by(event));
  if (const auto* syscall = std::get_if<Syscall>(&event)) add(*syscall);
  if (const auto* exec = std::get_if<Exec>(&event))
    add(episode_of(HistoryEntry::Kind::unseen, exec->thread), {&whole_address_space, 1});
  if (const auto* fork = std::get_if<Fork>(&event)) {
    HistoryEntry entry = episode_of(HistoryEntry::Kind::fork, fork->thread);
    entry.child = fork->process;
    add(entry, {});
  }
}

// The general registers and the flags have a bit each, and the others share the rest.
uint32_t History::summary_of(const RegisterSet& registers) {
  constexpr size_t own = index_of(Register::rflags) + 1;
  constexpr size_t shared = summary_bits - own;
  auto summary = (registers & RegisterSet(x86::low_bits(own))).to_ulong();
  for (RegisterSet rest = registers >> own; rest.any(); rest >>= shared)
    summary |= (rest & RegisterSet(x86::low_bits(shared))).to_ulong() << own;
  return summary;
}

[[gnu::noinline]] const History::SiteFacts& History::learn(const Site& site) {
  if (site.id >= sites_.size()) sites_.resize(site.id + 1);
  const FollowedFlow& flow = flows_.emplace_back(FollowedFlow::of(site));
  return sites_[site.id] = {{.site = site.id,
                             .outputs = summary_of(flow.outputs()),
                             .is_unusual = flow.state_area.has_value()},
                            flow.variants.size() > 1,
                            &site,
                            &flow};
}

[[gnu::always_inline]] inline void History::add(const ThreadState& thread, const Step& step) {
  const uint32_t id = step.site->id;
  const SiteFacts& facts = id < sites_.size() && sites_[id].site ? sites_[id] : learn(*step.site);
  BriefStep brief = facts.step;
  if (facts.has_variants) brief.variant = facts.flow->variant_of(thread, step);
  if (brief.is_unusual || (step.read_count | step.write_count) > 1 || step.detail) [[unlikely]] {
    brief.is_unusual = true;
    add_unusual(thread, step, *facts.flow);
  } else {
    brief.reads = step.read_count;
    brief.writes = step.write_count;
    for (const Access& access : step.accesses())
      past_.ranges.push_back(range_at(access.address, access.size));
  }
  past_.steps.push_back(brief);
  if (thread.allocation && step.site->flow == Flow::ret) [[unlikely]]
    note_return(thread);
}

// How an allocator came by an address explains nothing about the program.
void History::note_return(const ThreadState& thread) {
  const Address result{thread.registers.values[Register::rax]};
  if (thread.calls.size() != thread.allocation->open_calls || result.value == 0 ||
      thread.allocation->call.effect(thread.registers.values).allocated.start != result)
    return;
  HistoryEntry entry = episode_of(HistoryEntry::Kind::allocation, thread.number);
  entry.registers.set(index_of(Register::rax));
  entry.allocated = result;
  add(entry, {});
  begin_run(thread);
}

void History::add_unusual(const ThreadState& thread, const Step& step, const FollowedFlow& flow) {
  UnusualStep& added = past_.unusual_steps.emplace_back();
  added.reads = push_ranges(step.reads());
  added.writes = push_ranges(step.writes());
  if (const Call* call = step.syscall()) {
    std::vector<AddressRange> unlisted = abi::unlisted_changes(*call);
    added.unlisted_writes = std::erase(unlisted, whole_address_space) > 0;
    added.writes += unlisted.size();
    past_.ranges.insert(past_.ranges.end(), unlisted.begin(), unlisted.end());
  }
  if (flow.state_area)
    added.state_area = x86::effective_address(*flow.state_area, thread.registers.values);
}

void History::on_step(const ThreadState& thread, const Step& step, uint64_t /*number*/) {
  begin_run(thread);
  add(thread, step);
}

void History::record(EventSource& source) {
  close_run();
  past_.entries.clear();
  past_.steps.clear();
  past_.unusual_steps.clear();
  past_.ranges.resize(1);
  while (const Event* event = source.next()) {
    const auto* const steps = std::get_if<Steps>(event);
    if (!steps) {
      on_event(*event);
      machine_.apply(*event);
      continue;
    }
    ThreadState& thread = machine_.stepping_thread(steps->thread);
    begin_run(thread);
    for (const Step& step : steps->steps) {
      add(thread, step);
      machine_.advance(thread, step);
    }
  }
}

History::Past History::release() {
  close_run();
  return std::exchange(past_, {});
}

void History::restore(const Past& past, uint64_t left_out) {
  close_run();
  past_ = past;
  HistoryEntry entry;
  std::vector<AddressRange> writes;
  PastStep step;
  while (left_out > 0 && take(entry, writes)) {
    for (; left_out > 0 && entry.steps > 0; --left_out, --entry.steps) take(step);
    if (entry.steps > 0) past_.entries.emplace_back(entry, 0);
  }
}

// Joins the entries of a long access again.
size_t History::push_ranges(std::span<const Access> accesses) {
  size_t count = 0;
  for (size_t i = 0; i < accesses.size(); ++count) {
    AddressRange range = range_at(accesses[i].address, accesses[i].size);
    for (++i; i < accesses.size() && accesses[i].address == range.end; ++i)
      range.end = range_at(range.end, accesses[i].size).end;
    past_.ranges.push_back(range);
  }
  return count;
}

void History::pop_ranges(std::vector<AddressRange>& ranges, size_t count) {
  ranges.assign(past_.ranges.end() - static_cast<ptrdiff_t>(count), past_.ranges.end());
  past_.ranges.resize(past_.ranges.size() - count);
}

void History::begin_run(const ThreadState& thread) {
  if (run_start_ && run_.thread == thread.number) return;
  close_run();
  run_ = {.thread = thread.number, .process = thread.process->number};
  run_start_ = past_.steps.size();
}

void History::close_run() {
  if (!run_start_) return;
  run_.steps = past_.steps.size() - *std::exchange(run_start_, std::nullopt);
  past_.entries.emplace_back(run_, 0);
}

HistoryEntry History::episode_of(HistoryEntry::Kind kind, ThreadNumber thread) {
  return {.kind = kind,
          .thread = thread,
          .process = machine_.thread(thread).process->number,
          .event = machine_.progress().events};
}

void History::add(const HistoryEntry& entry, std::span<const AddressRange> writes) {
  close_run();
  past_.ranges.insert(past_.ranges.end(), writes.begin(), writes.end());
  past_.entries.emplace_back(entry, writes.size());
}

void History::add(const State& state, const Interruption* ended) {
  const ThreadState& thread = machine_.thread(state.thread);
  HistoryEntry entry = episode_of(HistoryEntry::Kind::kernel, state.thread);
  entry.registers = differences(thread.registers, state.registers);
  std::vector<AddressRange> writes;
  if (state.reason == State::Reason::start) {
    entry.kind = HistoryEntry::Kind::unseen;
    entry.registers.set();
    if (machine_.ran_unseen_before(thread, state)) writes = {whole_address_space};
  } else if (state.reason == State::Reason::signal_handler) {
    for (size_t i = 0; i < 3; ++i) entry.registers.set(index_of(argument_registers[i]));
    writes = {thread.signal_frame(state)};
  } else if (ended) {
    resume(entry, *ended, state.registers);
  }
  add(entry, writes);
}

void History::add(const Folded& folded, const Interruption* ended) {
  const ThreadState& thread = machine_.thread(folded.thread);
  const Call& call = folded.call;
  HistoryEntry entry = episode_of(HistoryEntry::Kind::folded_call, folded.thread);
  for (const Interruption& open : thread.interruptions)
    if (folded.resumed && open.resumes_with == folded.cfa) entry.call_event = open.event;
  entry.registers = folded.registers.present;
  if (ended) {
    RegisterSubset returned = thread.registers;
    overlay(returned, folded.registers);
    resume(entry, *ended, returned);
  }
  entry.registers |= registers_made_by(folded);
  entry.restored &= ~entry.registers;
  entry.unlisted_writes = call.unlisted_writes;
  if (call.result &&
      std::ranges::count(folded.allocated, Address{call.result->value}, &AddressRange::start))
    entry.allocated = {call.result->value};
  if (const auto copy = copy_made_by(call); copy && folded.ending == Folded::Ending::returned) {
    entry.copied = copy->from;
    entry.copied_to = copy->to;
  }
  if (folded.ending == Folded::Ending::cut && !folded.resumed)
    entry.suspects = null_arguments(call, thread);
  std::vector<AddressRange> writes = folded.writes;
  writes.push_back(thread.stack_below(folded.cfa));
  add(entry, writes);
}

void History::add(const Syscall& syscall) {
  HistoryEntry entry = episode_of(HistoryEntry::Kind::system_call, syscall.thread);
  std::vector<AddressRange> writes = abi::unlisted_changes(syscall.call);
  entry.unlisted_writes = std::erase(writes, whole_address_space) > 0;
  for (const MemoryBlock& block : syscall.writes) writes.push_back(block.range());
  add(entry, writes);
}

bool History::take(HistoryEntry& entry, std::vector<AddressRange>& writes) {
  close_run();
  if (past_.entries.empty()) return false;
  entry = past_.entries.back().first;
  pop_ranges(writes, past_.entries.back().second);
  past_.entries.pop_back();
  return true;
}

void History::take(PastStep& step) {
  const BriefStep brief = past_.steps.back();
  past_.steps.pop_back();
  UnusualStep rest{brief.reads, brief.writes};
  if (brief.is_unusual) {
    rest = past_.unusual_steps.back();
    past_.unusual_steps.pop_back();
  }
  step.site = sites_[brief.site].site;
  step.flow = sites_[brief.site].flow;
  step.variant = brief.variant;
  step.unlisted_writes = rest.unlisted_writes;
  step.state_area = rest.state_area;
  pop_ranges(step.writes, rest.writes);
  pop_ranges(step.reads, rest.reads);
}

uint64_t History::pass_over(uint64_t most, const RegisterSet& registers, AddressRange memory) {
  const uint32_t wanted = summary_of(registers);
  const BriefStep* const newest = past_.steps.data() + past_.steps.size();
  const BriefStep* end = newest;
  const AddressRange* last = &past_.ranges.back();
  for (; end != newest - most; --end) {
    const BriefStep step = end[-1];
    // Whether a step writes is hard to foresee, so this has no branch for it.
    const bool hits = step.writes & (last->start < memory.end) & (memory.start < last->end);
    if (hits || (step.outputs & wanted) || step.is_unusual) break;
    last -= step.reads + step.writes;
  }
  const uint64_t passed = newest - end;
  past_.steps.resize(past_.steps.size() - passed);
  past_.ranges.resize(last - past_.ranges.data() + 1);
  return passed;
}

}  // namespace ripwalk::analysis
