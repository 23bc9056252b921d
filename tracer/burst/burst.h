// One run of a thread through copied code, from an original address to an original address.
#pragma once

#include "attach/stop.h"
#include "tracer/burst/replay.h"
#include "tracer/burst/shared_area.h"
#include "tracer/step/step_engine.h"

namespace ripwalk::tracer::burst {

class Burst {
 public:
  Burst(Thread& thread, const SharedArea& area, CodeCache& cache)
      : thread_(thread), area_(area), cache_(cache), start_(thread.registers) {}

  const Thread& thread() const { return thread_; }

  // Lets the thread run at most `budget` instructions from `first` on. With no limit to the budget
  // it may run on to a system call's entry.
  void start(const Block& first, uint64_t budget);
  // The thread sleeps inside a copy, and will stop before it runs any more. Records what it has
  // run, so that this comes before what other threads do meanwhile.
  uint64_t record_up_to_sleep(Recorder& recorder);
  // Records what ran, and puts the thread where it would be had it run its own code.
  Progress finish(const attach::Stop& stop, Recorder& recorder);
  // After a crash of ripwalk, anywhere from start() on: puts the thread there without recording. It
  // needs no heap, and may be repeated.
  void abandon(const attach::Stop& stop);

  // The next instruction has faulted, or its copy has refused it.
  bool must_step() const { return must_step_; }

 private:
  void prepare(uint64_t budget, const Block& first) const;
  std::optional<attach::Stop> classify(const attach::Stop& stop);
  std::span<uint8_t> whole_blocks() const;
  const Block* unfinished_block(CodeOffset position) const;
  void learn_from(const Replay& replay, const Block* block);
  AddressRange code() const { return {area_.address_of(layout::code), area_.range().end}; }

  Thread& thread_;
  const SharedArea& area_;
  CodeCache& cache_;
  Registers start_;
  std::optional<CodeOffset> budget_trap_;
  uint8_t under_budget_trap_ = 0;
  // How far record_up_to_sleep() has got: in the log, and in the unfinished block.
  size_t recorded_size_ = 0;
  CodeOffset recorded_position_ = 0;
  std::optional<CodeOffset> position_;  // none if the thread has died or entered a call
  bool has_trapped_ = false;            // at a trap that the translator wrote
  bool must_step_ = false;
};

}  // namespace ripwalk::tracer::burst
