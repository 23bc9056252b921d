// The state that a trace's events imply: each thread's registers and calls, and each process's
// layout and memory. Whatever may have changed unseen becomes unknown.
//
//   if (const auto* steps = std::get_if<Steps>(&event)) {
//     ThreadState& thread = machine.stepping_thread(steps->thread);
//     for (const Step& step : steps->steps) {
//       ...  // thread and *thread.process are as the step finds them
//       machine.advance(thread, step);
//     }
//   } else {
//     machine.apply(event);
//   }
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "analysis/machine/thread_state.h"
#include "model/event.h"

namespace ripwalk::analysis {

// How much memory to follow. More costs more time and space.
enum class Follow : uint8_t { no_memory, stacks, all_memory };

// The red zone, and `size` bytes above rsp.
AddressRange stack_top(Address rsp, uint64_t size);

class Machine {
 public:
  static constexpr size_t usual_frames = 1024;

  explicit Machine(Follow follow = Follow::stacks) : follow_(follow) {}
  Machine(Machine&&) = default;
  Machine& operator=(Machine&&) = default;

  using HeapListener = std::function<void(const HeapChange&)>;
  void tell_heap_changes_to(HeapListener listener) { heap_listener_ = std::move(listener); }

  // Takes any event, steps too.
  void apply(const Event& event);

  [[gnu::always_inline]] void advance(ThreadState& thread, const Step& step) {
    if (step.site->enters_allocator()) [[unlikely]]
      enter_allocator(thread, *step.site);
    if (step.detail && step.detail->syscall) [[unlikely]]
      thread.process->apply(*step.detail->syscall);
    if (follow_ != Follow::no_memory) {
      ProcessState& process = *thread.process;
      for (const Access& read : step.reads())
        if (read.has_value && follows(read.on_stack))
          learn(process, read.address, read.value, read.size, read.on_stack);
      for (const Access& write : step.writes()) {
        if (!follows_write(process, write.range(), write.has_value && write.on_stack)) continue;
        if (write.has_value)
          learn(process, write.address, write.value, write.size, write.on_stack);
        else if (process.memory.may_know(write.range()))
          process.memory.forget(range_at(write.address, write.size));
      }
    }
    thread.process->stepped = true;
    thread.follow(step);
    ++progress_.steps;
    if (thread.allocation) [[unlikely]]
      see_allocator_writes(thread, step);
    if (step.site->may_leave_function()) follow_branch(thread, *step.site, step.taken);
  }
  [[gnu::always_inline]] void advance(ThreadState& thread, const PackedBlock& block) {
    const BlockShape& shape = *block.shape;
    if (shape.enters_allocator) [[unlikely]]
      enter_allocator(thread, *shape.first);
    if (follow_ != Follow::no_memory) follow_accesses(*thread.process, block);
    thread.process->stepped = true;
    thread.follow(block);
    progress_.steps += shape.step_count;
    if (thread.allocation) [[unlikely]]
      see_allocator_writes(thread, block);
    if (shape.may_leave_function) follow_branch(thread, *shape.last, block.taken);
  }

  // Both make what they don't find, since a filtered trace may lack the record that introduced it.
  // References stay valid.
  ThreadState& thread(ThreadNumber number);
  ProcessState& process(ProcessNumber number);

  // Unlike thread(), this doesn't take the thread to be the next that does something.
  ThreadState& find_thread(ThreadNumber number);
  ThreadState& stepping_thread(ThreadNumber number) {
    progress_.last_thread = number;
    return thread(number);
  }
  const std::map<ThreadNumber, ThreadState>& threads() const { return threads_; }
  const Header& header() const { return header_; }
  Follow follow() const { return follow_; }

  struct Progress {
    uint64_t steps = 0;
    uint64_t events = 0;                      // other than Steps
    std::optional<ThreadNumber> last_thread;  // to step, or else the first to do anything
    std::optional<Signal> crash;              // the latest that the steps lead to
    bool crashed_later = false;               // out of scope
  };
  const Progress& progress() const { return progress_; }
  Progress& progress() { return progress_; }

  // The thread as it is now, as the event that starts tracing. `next` is the site that it runs
  // next, or null if that isn't known. It holds the known part of `stack_bytes` above rsp.
  State state_of(const ThreadState& thread, const Site* next, uint64_t stack_bytes = 64 << 10,
                 size_t most_frames = usual_frames) const;

  // Forgets the memory that a folded stretch may have changed; apply() does so too.
  void forget_writes_of(const Folded& folded);
  // Whether a State that is to come says that any memory may have changed.
  bool ran_unseen_before(const ThreadState& thread, const State& state) const;

 private:
  bool follows(bool on_stack) const { return on_stack || follow_ == Follow::all_memory; }
  // A write outside what is followed can still hit known bytes, such as another thread's stack.
  bool follows_write(const ProcessState& process, AddressRange range, bool on_stack) const {
    return follows(on_stack) || process.memory.may_know(range);
  }
  [[gnu::always_inline]] void follow_accesses(ProcessState& process,
                                              const PackedBlock& block) const {
    const PackedAccess* access = block.accesses;
    for (const BlockShape::AccessValue value : block.shape->accesses) {
      const AddressRange range{access->address, access->address + value.size};
      const bool on_stack = access++->label.on_stack();
      if (value.is_write ? follows_write(process, range, on_stack) : follows(on_stack))
        learn(process, range.start, datum_at(block.words + value.at, value.size), value.size,
              on_stack);
    }
  }
  void start(ThreadState& thread, ThreadNumber number, ProcessState& process) const;
  [[gnu::always_inline]] static void learn(ProcessState& process, Address address,
                                           const Datum& value, uint32_t size, bool on_stack) {
    process.memory.learn(address, value, size);
    if (!on_stack && process.shared.overlaps({address, address + size})) [[unlikely]]
      process.memory.forget({address, address + size});
  }
  void learn(ThreadState& thread, Address address, std::span<const uint8_t> bytes);

  // These are in machine_calls.cpp. The registers may lag behind for note_branch() alone.
  void follow_branch(ThreadState& thread, const Site& site, bool taken);
  CallEntry* note_branch(ThreadState& thread, const Site& site, bool taken) const;
  void note_entry(ThreadState& thread) const;
  void enter_allocator(ThreadState& thread, const Site& site) const;
  static void see_allocator_writes(ThreadState& thread, const Step& step);
  static void see_allocator_writes(ThreadState& thread, const PackedBlock& block);
  static bool has_left_allocator(const ThreadState& thread) {
    return thread.allocation && thread.calls.size() < thread.allocation->open_calls;
  }
  void leave_allocator(ThreadState& thread, bool has_returned);
  void follow_heap(ThreadState& thread, const Folded& folded);
  void tell(const HeapChange& change) const {
    if (heap_listener_) heap_listener_(change);
  }

  void on(const Header& header);
  void on(const Module& module) { process(module.process).apply(module); }
  void on(const Region& region);
  void on(const Function* function);
  void on(const Global* global);
  void on(const SourceLine*) {}
  void on(const Steps& steps);
  void on(const PackedSteps& steps);
  void on(const State& state);
  void on(const Folded& folded);
  void on(const Syscall& syscall);
  void on(const Signal& signal);
  void on(const ThreadStart& born);
  void on(const Fork& fork);
  void on(const Exec& exec);
  void on(const Exit& exit);
  void on(const End&) {}
  void on(const MemoryImage&) {}

  Follow follow_;
  HeapListener heap_listener_;
  std::shared_ptr<PointeeTable> types_ = std::make_shared<PointeeTable>();
  Header header_;
  Progress progress_;
  std::map<ThreadNumber, ThreadState> threads_;
  std::map<ProcessNumber, ProcessState> processes_;
  // They name no process, and belong to that of the next thread that does something.
  std::vector<const Function*> new_functions_;
  std::vector<const Global*> new_globals_;
  std::vector<std::shared_ptr<Image>> old_images_;  // calls may still point to their stand-ins
  ProcessState* last_exited_ = nullptr;
};

}  // namespace ripwalk::analysis
