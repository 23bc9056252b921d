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

  // `ranges` are followed besides the stacks.
  explicit Machine(Follow follow = Follow::stacks, std::vector<AddressRange> ranges = {})
      : follow_(follow), ranges_(std::move(ranges)) {}
  Machine(Machine&&) = default;
  Machine& operator=(Machine&&) = default;

  // Takes any event, Steps too.
  void apply(const Event& event);

  [[gnu::always_inline]] void advance(ThreadState& thread, const Step& step) {
    if (step.detail && step.detail->syscall) [[unlikely]]
      thread.process->apply(*step.detail->syscall);
    if (follow_ != Follow::no_memory) {
      for (const Access& read : step.reads())
        if (read.has_value && follows(read)) learn(*thread.process, read);
      for (const Access& write : step.writes()) {
        if (write.has_value && follows(write))
          learn(*thread.process, write);
        else if (thread.process->memory.may_know(write.range())) [[unlikely]]
          overwrite(*thread.process, write);
      }
    }
    thread.process->stepped = true;
    thread.follow(step);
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
  const std::vector<AddressRange>& ranges() const { return ranges_; }

  struct Progress {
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
  bool follows(const Access& access) const {
    return access.on_stack || follow_ == Follow::all_memory ||
           (!ranges_.empty() && is_chosen(access.range()));
  }
  void start(ThreadState& thread, ThreadNumber number, ProcessState& process) const;
  bool is_chosen(AddressRange range) const;
  [[gnu::always_inline]] static void learn(ProcessState& process, const Access& access) {
    process.memory.learn(access.address, access.value, access.size);
    if (!access.on_stack && process.shared.overlaps(access.range())) [[unlikely]]
      process.memory.forget(access.range());
  }
  static void overwrite(ProcessState& process, const Access& write);
  void learn(ThreadState& thread, const MemoryBlock& block);

  void on(const Header& header);
  void on(const Module& module) { process(module.process).apply(module); }
  void on(const Region& region);
  void on(const Function* function) { new_functions_.push_back(function); }
  void on(const Global* global) { new_globals_.push_back(global); }
  void on(const SourceLine*) {}
  void on(const Steps& steps);
  void on(const State& state);
  void on(const Folded& folded);
  void on(const Syscall& syscall);
  void on(const Signal& signal);
  void on(const ThreadStart& born);
  void on(const Fork& fork);
  void on(const Exec& exec);
  void on(const Exit& exit);
  void on(const End&) {}
  void on(const MemoryImage& image);

  Follow follow_;
  std::vector<AddressRange> ranges_;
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
