// Reads the log and hands each instruction to the recorder, just as the step engine would have.
#pragma once

#include "tracer/burst/code_cache.h"
#include "tracer/record/recorder.h"
#include "x86/locate.h"

namespace ripwalk::tracer::burst {

class Replay {
 public:
  Replay(Thread& thread, Recorder& recorder, const CodeCache& cache);

  // The whole blocks that the log holds.
  void play_blocks(std::span<const uint8_t> log);
  // The part of a block that ran before the thread, which is still there, stopped at `position`.
  // The instructions up to `from` have been played already.
  void play_part(const Block& block, uint8_t* record, CodeOffset from, CodeOffset position);

  uint64_t count() const { return count_; }
  const TranslatedInstruction* last() const { return last_; }
  // The next instruction has been taken back, because only a step shows what it does.
  bool must_step() const { return must_step_; }

 private:
  // Instructions that aren't shown mostly need no Step.
  enum class Detail : uint8_t { steps, writes };

  // Instructions of one block in which nothing happens to the scope, and what their steps take.
  struct Run {
    std::span<const TranslatedInstruction> copies;
    size_t registers;
    size_t accesses;
  };

  // Each of these gives the next record.
  const uint8_t* play_block(const Block& block, const uint8_t* record);
  const uint8_t* play_singly(std::span<const TranslatedInstruction> copies, const uint8_t* record);
  template <Detail detail>
  const uint8_t* play_run(const Run& run, const uint8_t* record);
  const uint8_t* play_located(const TranslatedInstruction& copy, const uint8_t* record);

  void play_gathered_part(const TranslatedInstruction& copy, const uint8_t* record);
  void finish(const TranslatedInstruction& last, size_t count, Address next);

  Thread& thread_;
  Recorder& recorder_;
  const CodeCache& cache_;
  AddressRange unreadable_;  // for the step engine, so reads there get no value
  x86::Footprint footprint_;
  uint64_t count_ = 0;
  const TranslatedInstruction* last_ = nullptr;
  bool must_step_ = false;
};

}  // namespace ripwalk::tracer::burst
