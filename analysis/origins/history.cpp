#include "analysis/origins/history.h"

#include <algorithm>
#include <bit>

#include "x86/locate.h"

namespace ripwalk::analysis {
namespace {

using EpisodeWords = std::array<uint64_t, sizeof(HistoryEntry) / sizeof(uint64_t)>;

// A step's last number is its site's id and these bits. Below it lie the address of its state area,
// if it has one, its variant, unless that is 0, the counts of its reads and writes, if it has any,
// and then the ranges.
constexpr uint64_t has_accesses = 1;
constexpr uint64_t has_variant = 2;
constexpr uint64_t has_unlisted_writes = 4;
constexpr int step_bits = 3;

RegisterSet differences(const RegisterSubset& before, const RegisterSubset& after) {
  RegisterSet changed;
  for (size_t i = 0; i < register_count; ++i)
    changed[i] = after.present[i] &&
                 !(before.present[i] && std::ranges::equal(before.values.bytes(Register::rax + i),
                                                           after.values.bytes(Register::rax + i)));
  return changed;
}

// A Folded lists the registers that changed, but a result may equal what was there before.
RegisterSet registers_made_by(const Folded& folded) {
  RegisterSet made;
  if (folded.ending == Folded::Ending::returned)
    for (const Register reg : {Register::rax, Register::vector0}) made.set(index_of(reg));
  else if (folded.ending != Folded::Ending::cut)
    made.set();
  return made;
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

void History::on_step(const ThreadState& thread, const Step& step, uint64_t /*number*/) {
  if (run_.thread != thread.number) close_run();
  run_.thread = thread.number;
  run_.process = thread.process->number;
  ++run_.steps;

  const Site& site = *step.site;
  const FollowedFlow& flow = flows_.get(site, FollowedFlow::of);
  if (site.id >= sites_.size()) sites_.resize(site.id + 1);
  sites_[site.id] = {&site, &flow};

  uint64_t last = uint64_t{site.id} << step_bits;
  const uint64_t reads = push_ranges(step.reads());
  uint64_t writes = push_ranges(step.writes());
  if (const Call* call = step.syscall()) {
    for (const AddressRange range : unlisted_changes(*call)) {
      if (range == whole_address_space) {
        last |= has_unlisted_writes;
      } else {
        push(range);
        ++writes;
      }
    }
  }
  if (reads + writes > 0) {
    numbers_.push(reads);
    numbers_.push(writes);
    last |= has_accesses;
  }
  if (const uint32_t variant = flow.variant_of(thread, step)) {
    numbers_.push(variant);
    last |= has_variant;
  }
  if (flow.state_area)
    numbers_.push(x86::effective_address(*flow.state_area, thread.registers.values).value);
  numbers_.push(last);
}

// Joins the entries of a long access again.
uint64_t History::push_ranges(std::span<const Access> accesses) {
  uint64_t count = 0;
  for (size_t i = 0; i < accesses.size(); ++count) {
    AddressRange range = range_at(accesses[i].address, accesses[i].size);
    for (++i; i < accesses.size() && accesses[i].address == range.end; ++i)
      range.end = range_at(range.end, accesses[i].size).end;
    push(range);
  }
  return count;
}

// Neighbouring accesses mostly differ only in their low bits.
void History::push(AddressRange range) {
  numbers_.push(range.start.value ^ std::exchange(latest_start_, range.start.value));
  numbers_.push(range.size());
}

void History::pop_ranges(std::vector<AddressRange>& ranges, uint64_t count) {
  ranges.resize(count);
  while (count-- > 0) {
    ranges[count] = {{latest_start_}, {latest_start_ + numbers_.pop()}};
    latest_start_ ^= numbers_.pop();
  }
}

void History::close_run() {
  if (run_.steps > 0) add(std::exchange(run_, {}), {});
}

HistoryEntry History::episode_of(HistoryEntry::Kind kind, ThreadNumber thread) {
  return {.kind = kind,
          .thread = thread,
          .process = machine_.thread(thread).process->number,
          .event = machine_.progress().events};
}

void History::add(const HistoryEntry& entry, std::span<const AddressRange> writes) {
  close_run();
  for (const AddressRange range : writes) push(range);
  numbers_.push(writes.size());
  for (const uint64_t word : std::bit_cast<EpisodeWords>(entry)) numbers_.push(word);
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
  std::vector<AddressRange> writes = unlisted_changes(syscall.call);
  entry.unlisted_writes = std::erase(writes, whole_address_space) > 0;
  for (const MemoryBlock& block : syscall.writes)
    writes.push_back(range_at(block.address, block.bytes.size()));
  add(entry, writes);
}

bool History::take(HistoryEntry& entry, std::vector<AddressRange>& writes) {
  close_run();
  if (numbers_.empty()) return false;
  EpisodeWords words;
  for (size_t i = words.size(); i-- > 0;) words[i] = numbers_.pop();
  entry = std::bit_cast<HistoryEntry>(words);
  pop_ranges(writes, numbers_.pop());
  return true;
}

void History::take(PastStep& step) {
  const uint64_t last = numbers_.pop();
  std::tie(step.site, step.flow) = sites_[last >> step_bits];
  if (step.flow->state_area) step.state_area = {numbers_.pop()};
  step.variant = last & has_variant ? numbers_.pop() : 0;
  step.unlisted_writes = (last & has_unlisted_writes) != 0;
  const uint64_t writes = last & has_accesses ? numbers_.pop() : 0;
  const uint64_t reads = last & has_accesses ? numbers_.pop() : 0;
  pop_ranges(step.writes, writes);
  pop_ranges(step.reads, reads);
}

}  // namespace ripwalk::analysis
