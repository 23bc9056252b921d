// Reads a .rip file as the events that the live run gave, from its start or from any chunk.
#pragma once

#include <functional>
#include <memory>

#include "trace/rip/catalog_reader.h"
#include "trace/rip/touches.h"
#include "trace/trace_reader.h"

namespace ripwalk::trace {

class StepDecoder;

// Damage is an Error that says which steps are lost, thrown when they are needed.
class RipReader : public TraceReader {
 public:
  explicit RipReader(std::unique_ptr<InputFile> input);
  ~RipReader() override;

  const Event* next() override;
  void rewind() override {
    seek(0);
    allow_packed(false);
  }
  void allow_packed(bool is_allowed) override;
  void warn_unless_whole() override;
  const std::string& name() const override { return file_.name(); }

  std::span<const ChunkHeader> chunks() const { return file_.chunks(); }
  // The chunk that holds the step, or else the last that holds any.
  size_t chunk_of(uint64_t step) const;
  // The same for an event, counted among those that are not Steps.
  size_t chunk_of_event(uint64_t event) const;
  // The latest chunk up to this one that has a checkpoint.
  size_t start_for(size_t chunk) const {
    while (chunk > 0 && !chunks()[chunk].is_a_start()) --chunk;
    return chunk;
  }
  // next() goes on at the start of chunk `first`, and gives null at the start of chunk `end`.
  void seek(size_t first, size_t end = SIZE_MAX);
  // `note` is given the number of steps in each chunk that next() enters.
  void on_chunk(std::function<void(uint64_t)> note) { note_chunk_ = std::move(note); }
  // For steps that another reader of the same file has read.
  void note_progress(uint64_t steps) const {
    if (note_chunk_) note_chunk_(steps);
  }

  // Gives the whole trace to a sink that takes packed steps and needs only their control flow, as
  // HeldEvents keeps it. The chunks are decoded on all cores.
  void copy_control_flow(EventSink& sink);

  // Gives the descriptions of a chunk, which are all events that no thread did. Steps without any
  // stand for the thread that acted after a function or a global was described.
  void describe(size_t chunk, const std::function<void(const Event&)>& take);
  // Only those that are not about a function, a global or a line, which is far quicker.
  std::vector<Event> outline_of(size_t chunk);
  // Each site that it runs, at least once.
  std::vector<uint32_t> site_numbers_of(size_t chunk);
  std::vector<const Site*> sites_of(size_t chunk);
  // Its system calls and folded calls.
  std::vector<Call> calls_of(size_t chunk);
  const Site& site(uint64_t number) { return catalog_.site(number).site; }
  const ContainerReader& file() const { return file_; }

  // Runs an action that reads the chunk, and words its failure as the loss of the chunk's steps.
  auto guarded(size_t chunk, const auto& action) try {
    return action();
  } catch (const Error& cause) {
    report_loss(chunk, cause);
  }

 private:
  [[noreturn]] void report_loss(size_t chunk, const Error& cause) const;
  void require_no_damaged_tail() const;

  ContainerReader file_;
  CatalogReader catalog_{file_};
  std::unique_ptr<StepDecoder> decoder_;
  std::function<void(uint64_t)> note_chunk_;
  size_t chunk_ = 0;
  size_t end_chunk_ = SIZE_MAX;
  bool is_in_chunk_ = false;
};

}  // namespace ripwalk::trace
