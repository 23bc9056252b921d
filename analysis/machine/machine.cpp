#include "analysis/machine/machine.h"

#include <algorithm>

#include "model/event_kinds.h"

namespace ripwalk::analysis {

AddressRange stack_top(Address rsp, uint64_t size) {
  return {rsp - std::min(rsp.value, red_zone_size), range_at(rsp, size).end};
}

void Machine::apply(const Event& event) {
  if (const auto* steps = std::get_if<Steps>(&event)) return on(*steps);
  if (const auto* packed = std::get_if<PackedSteps>(&event)) return on(*packed);
  if (const std::optional<ThreadNumber> acting = acting_thread(event)) {
    thread(*acting).follow_interruptions(event, progress_.events);
    progress_.last_thread = progress_.last_thread.value_or(*acting);
  }
  std::visit([this](const auto& alternative) { on(alternative); }, event);
  ++progress_.events;
}

void Machine::start(ThreadState& thread, ThreadNumber number, ProcessState& process) const {
  thread = {.number = number, .process = &process, .calls = CallStack(process.stacks)};
  thread.registers.values.vector_size = header_.vector_size;
}

ThreadState& Machine::find_thread(ThreadNumber number) {
  ThreadState& found = threads_[number];
  if (!found.process) start(found, number, process(first_process));
  return found;
}

ThreadState& Machine::thread(ThreadNumber number) {
  ThreadState& found = find_thread(number);
  for (const Function* function : new_functions_) found.process->image->add(*function);
  for (const Global* global : new_globals_) found.process->image->add(*global);
  new_functions_.clear();
  new_globals_.clear();
  return found;
}

ProcessState& Machine::process(ProcessNumber number) {
  const auto [entry, added] = processes_.try_emplace(number);
  if (added) {
    entry->second.number = number;
    entry->second.architecture = header_.architecture;
    entry->second.types = types_;
  }
  return entry->second;
}

State Machine::state_of(const ThreadState& thread, const Site* next, uint64_t stack_bytes,
                        size_t most_frames) const {
  State state{
      .thread = thread.number, .depth = thread.calls.depth(), .registers = thread.registers};
  state.backtrace = thread.backtrace(next ? frame_at(*next) : thread.next_frame(), most_frames);
  state.registers.values.rip = state.backtrace.front().rip;
  if (const auto rsp = thread.value_of(Register::rsp))
    state.stack = thread.process->memory.blocks_in(stack_top({*rsp}, stack_bytes));
  return state;
}

void Machine::forget_writes_of(const Folded& folded) {
  ThreadState& folding = thread(folded.thread);
  KnownMemory& memory = folding.process->memory;
  memory.forget(folding.stack_below(folded.cfa));
  for (const AddressRange range : folded.writes) memory.forget(range);
  if (folded.call.unlisted_writes) memory.forget_all();
}

void Machine::learn(ThreadState& thread, Address address, std::span<const uint8_t> bytes) {
  const AddressRange range = range_at(address, bytes.size());
  KnownMemory& memory = thread.process->memory;
  if (follow_ == Follow::no_memory) return;
  if (follow_ == Follow::all_memory || thread.calls.home().overlaps(range) ||
      memory.may_know(range)) {
    memory.learn(address, bytes);
    if (thread.process->shared.overlaps(range)) memory.forget(range);
  }
}

void Machine::on(const Header& header) {
  header_ = header;
  ProcessState& first = process(first_process);
  first.program = header.program;
  first.argv = header.argv;
  if (!header.attached && header.scope.functions.empty() && header.scope.from.empty() &&
      header.scope.last == 0)
    first.files.begin();
  // Untraced threads change memory at any time.
  if (header.scope.one_thread) follow_ = std::min(follow_, Follow::stacks);
}

void Machine::on(const Function* function) {
  new_functions_.push_back(function);
  types_->add(function->pointees);
}

void Machine::on(const Global* global) {
  new_globals_.push_back(global);
  types_->add(global->pointees);
}

void Machine::on(const Region& region) {
  process(region.process).apply(region);
  if (!region.thread) return;
  if (region.kind == Region::Kind::stack) thread(*region.thread).calls.set_home(region.range);
  if (region.kind == Region::Kind::signal_stack)
    thread(*region.thread).calls.set_signal_stack(region.range);
}

void Machine::on(const Steps& steps) {
  ThreadState& stepping = stepping_thread(steps.thread);
  for (const Step& step : steps.steps) advance(stepping, step);
}

// Once tracing has begun, only --function lets the program run unseen. Otherwise a thread's first
// State is just a new thread.
bool Machine::ran_unseen_before(const ThreadState& thread, const State& state) const {
  if (state.delta) return true;
  return state.reason == State::Reason::start && thread.process->stepped &&
         (thread.started || state.dropped || !header_.scope.functions.empty());
}

void Machine::on(const State& state) {
  ThreadState& stated = thread(state.thread);
  KnownMemory& memory = stated.process->memory;
  if (ran_unseen_before(stated, state)) {
    std::vector<MemoryBlock> kept;
    if (state.delta) {
      const AddressRange top = stack_top(state.registers.values.rsp(), State::Delta::stack_bytes);
      kept = memory.blocks_in({std::max(top.start, state.delta->stale_below), top.end});
    }
    if (!state.delta) stated.calls.forget_other_stacks();
    memory.forget_all();
    for (const MemoryBlock& block : kept) memory.learn(block.address, block.bytes);
    stated.process->stepped = false;
    stated.process->files = {};
    tell({.kind = HeapChange::Kind::unseen,
          .process = stated.process->number,
          .step = progress_.steps});
  }
  if (state.reason == State::Reason::signal_handler) memory.forget(stated.signal_frame(state));
  if (state.reason == State::Reason::gap)
    memory.forget(stated.stack_below(state.registers.values.rsp()));
  if (follow_ != Follow::no_memory)
    for (const MemoryBlock& block : state.stack) memory.learn(block.address, block.bytes);
  if (state.wait) learn(stated, state.wait->address, state.wait->bytes);
  stated.follow(state);

  if (state.reason == State::Reason::start) {
    stated.entries.clear();
    stated.allocation.reset();
  }
  if (stated.position.loc.ends_with("+0x0") && state.reason <= State::Reason::signal_handler)
    note_entry(stated);
}

void Machine::on(const Folded& folded) {
  ThreadState& folding = thread(folded.thread);
  forget_writes_of(folded);
  folded.for_each_write([&](AddressRange range, std::span<const uint8_t> known) {
    if (!known.empty()) learn(folding, range.start, known);
  });
  follow_heap(folding, folded);
  folding.follow(folded);
  if (folded.ending == Folded::Ending::callback) note_entry(folding);
  if (has_left_allocator(folding))
    leave_allocator(folding, folded.ending == Folded::Ending::returned);
}

void Machine::on(const Syscall& syscall) {
  ThreadState& calling = thread(syscall.thread);
  calling.process->apply(syscall.call);
  for (const MemoryBlock& block : syscall.reads) learn(calling, block.address, block.bytes);
  for (const MemoryBlock& block : syscall.writes) learn(calling, block.address, block.bytes);
}

// A crash is reported out of scope too, but then the trace's registers are not those of the crash.
void Machine::on(const Signal& signal) {
  ThreadState& signalled = thread(signal.thread);
  if (signal.fatal) {
    const Address expected = signalled.next_frame().rip;
    // The kernel returns from a 32-bit program's call to a place a little further on in the vDSO.
    const bool has_landed = signalled.last_site && signalled.last_site->flow == Flow::system_call &&
                            signal.rip - expected < max_instruction_size;
    const bool is_reached = expected.value == 0 || expected == signal.rip || has_landed ||
                            (signalled.last_site && signalled.last_site->rip == signal.rip);
    progress_.crashed_later = !signalled.started || !is_reached;
    if (progress_.crashed_later) return;
    progress_.crash = signal;
  }
  signalled.follow(signal);
}

void Machine::on(const ThreadStart& born) {
  start(threads_[born.thread], born.thread, process(born.process));
  threads_[born.thread].name = born.name;
}

void Machine::on(const Fork& fork) {
  ProcessState& child = process(fork.process);
  old_images_.push_back(child.image);
  child = process(fork.parent);
  child.number = fork.process;
  child.files.forget_offsets();
  tell({HeapChange::Kind::fork, fork.process, fork.parent, fork.thread, progress_.steps});
}

void Machine::on(const Exec& exec) {
  ThreadState& survivor = thread(exec.thread);
  ProcessState& replaced = process(exec.process);
  old_images_.push_back(replaced.image);
  replaced = {.number = exec.process,
              .architecture = exec.architecture,
              .types = types_,
              .program = exec.program,
              .argv = exec.argv,
              .files = std::move(replaced.files)};
  replaced.files.keep_standard_input();
  tell({.kind = HeapChange::Kind::unseen, .process = exec.process, .step = progress_.steps});
  for (auto& [number, other] : threads_) {
    if (other.process != &replaced && &other != &survivor) continue;
    start(other, number, replaced);
    other.ended = &other != &survivor;
  }
}

void Machine::on(const Exit& exit) {
  if (exit.thread) {
    thread(*exit.thread).ended = true;
    return;
  }
  ProcessState& exited = process(exit.process);
  for (auto& [number, other] : threads_)
    if (other.process == &exited) other.ended = true;
  // The state at the end of a trace is that of a process that has exited: the first, or the last.
  if (last_exited_ && last_exited_ != &exited) last_exited_->memory.forget_all();
  if (exit.process != first_process) last_exited_ = &exited;
}

}  // namespace ripwalk::analysis
