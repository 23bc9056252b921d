// What one thread of one trace does next. Events that only describe are applied as they come up.
#pragma once

#include <deque>
#include <memory>

#include "analysis/diff/pairing/kernel_traffic.h"
#include "analysis/diff/report.h"
#include "analysis/machine/machine.h"
#include "model/step_batch.h"

namespace ripwalk::analysis::diff {

class ThreadCursor {
 public:
  ThreadCursor(Machine& machine, NoisyFiles& files, ThreadNumber number)
      : machine_(machine), files_(files), thread_(machine.thread(number)) {}

  // True if the lane has a head, or has ended. The next four need that.
  bool ready() { return !steps_.empty() || find_head(); }
  bool ended() const { return chunks_.empty(); }
  // The head is a step, or else a State, Folded, Signal, Fork or Exec.
  const Step* step() const { return steps_.empty() ? nullptr : steps_.data(); }
  template <typename T>
  const T* event() const {
    return ended() ? nullptr : std::get_if<T>(&chunks_.front().event);
  }
  void pop() {
    if (steps_.empty()) return pop_event();
    machine_.advance(thread_, steps_.front());
    last_site_ = steps_.front().site;
    last_number_ = number_++;
    ++consumed_;
    steps_ = steps_.subspan(1);
    if (steps_.empty() && blocks_.empty()) drop_front();
  }

  // The packed blocks that come next, if ready() hasn't unpacked the first of them.
  std::span<const PackedBlock> blocks() const {
    return steps_.empty() ? blocks_ : blocks_.first(0);
  }
  [[gnu::always_inline]] void pop_block() {
    const BlockShape& shape = *blocks_.front().shape;
    machine_.advance(thread_, blocks_.front());
    last_site_ = shape.last;
    last_number_ = (number_ += shape.step_count) - 1;
    consumed_ += shape.step_count;
    blocks_ = blocks_.subspan(1);
    if (blocks_.empty()) drop_front();
  }

  // That of the head, if it is a step or a Folded. Nothing else has one, and so lies below all.
  CallLevel level() const {
    if (step()) thread_.arrive_at(*step());
    const auto* folded = event<Folded>();
    return {thread_.calls.stack(), step() ? step()->depth : folded ? folded->depth : INT32_MAX};
  }
  // It may have ended only because tracing did.
  bool is_cut() const { return ending_ == Ending::cut; }
  // The head's number if it is a step, else that of the trace's next step.
  uint64_t number() const { return number_; }
  const Site* last_site() const { return last_site_; }
  uint64_t last_number() const { return last_number_; }

  const Header& header() const { return machine_.header(); }
  int tid() const { return tid_; }

  // As the head finds them.
  const ThreadState& thread() const { return thread_; }
  const Registers& registers() const { return thread_.registers.values; }
  const ProcessState& process() const { return *thread_.process; }
  const KernelTraffic& traffic() const { return traffic_; }  // of the Folded at the head
  NoisyFiles& files() const { return files_; }
  // Changes with each Module and Region.
  uint64_t layout_version() const { return layout_version_; }

  // For the side that fills it. Steps are borrowed until keep_steps().
  void push(const Event& event, uint64_t next_step);
  void keep_steps();
  void set_tid(int tid) { tid_ = tid; }
  enum class Ending : uint8_t { none, whole, cut };
  void close(Ending ending) { ending_ = ending; }
  size_t weight() const { return weight_; }  // roughly the bytes that wait
  // Drops what waits. When the trace is read again, the lane goes on from where it was.
  void start_over();

 private:
  struct Chunk {
    Event event;
    uint64_t number = 0;
    size_t weight = 0;
    std::unique_ptr<StepBatch> kept;
  };

  bool find_head();
  void unpack_block();
  void pop_event();
  void drop_front();

  Machine& machine_;
  NoisyFiles& files_;
  ThreadState& thread_;
  std::deque<Chunk> chunks_;
  // What is left of the first chunk: these steps, and then these blocks.
  std::span<const Step> steps_;
  std::span<const PackedBlock> blocks_;
  StepBatch unpacked_;
  size_t weight_ = 0;
  uint64_t consumed_ = 0;  // steps and events
  uint64_t to_skip_ = 0;
  int tid_ = 0;
  Ending ending_ = Ending::none;
  uint64_t number_ = 0;
  const Site* last_site_ = nullptr;
  uint64_t last_number_ = 0;
  uint64_t layout_version_ = 0;
  KernelTraffic traffic_;
};

using Lanes = Both<ThreadCursor*>;

inline Both<const Header*> headers_of(const Lanes& lanes) {
  return {&lanes[0]->header(), &lanes[1]->header()};
}

}  // namespace ripwalk::analysis::diff
