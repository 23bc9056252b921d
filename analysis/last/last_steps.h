// Passes on only the last N steps of a run. Until its End they lie in a ring of the store's chunks.
#pragma once

#include <memory>
#include <unordered_set>

#include "analysis/last/chunk_ring.h"
#include "trace/rip/chunk_writer.h"

namespace ripwalk::analysis {

// `out` gets sites of its own, which live as long as this does.
class LastSteps : public EventSink {
 public:
  // It keeps fewer steps rather than take up more than about `most_bytes`.
  LastSteps(uint64_t count, EventSink& out, uint64_t most_bytes = UINT64_MAX,
            trace::ChunkSettings settings = {});
  ~LastSteps() override;

  void accept(const Event& event) override;
  bool takes_packed() const override { return true; }
  void flush() override { out_.flush(); }
  void finish() override;

  // These are known at the End.
  uint64_t kept() const { return kept_; }
  bool lacked_memory() const { return kept_ < wanted_ && ring_.first_whole_chunk() > 0; }

  // Gives the sites that it still points to. It forgets the others.
  std::unordered_set<const Site*> release_sites();

 private:
  struct Encoder;

  void release();

  uint64_t wanted_;
  EventSink& out_;
  ChunkRing ring_;
  std::unique_ptr<Encoder> encoder_;         // until the End
  std::unique_ptr<trace::RipReader> store_;  // from then on
  uint64_t kept_ = 0;
};

}  // namespace ripwalk::analysis
