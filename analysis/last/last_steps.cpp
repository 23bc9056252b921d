#include "analysis/last/last_steps.h"

#include <algorithm>
#include <utility>

#include "analysis/chunks/checkpointer.h"
#include "analysis/last/syscall_thinner.h"
#include "analysis/last/window.h"
#include "trace/background_sink.h"

namespace ripwalk::analysis {

struct LastSteps::Encoder {
  Encoder(ChunkRing& ring, uint64_t count, uint64_t most_bytes, trace::ChunkSettings settings)
      : chunks([&ring](const std::string& bytes) { ring.add(bytes); }, make_checkpointer(),
               settings),
        thinner(count, most_bytes, background) {}

  trace::ChunkWriter chunks;
  trace::BackgroundSink background{chunks};
  SyscallThinner thinner;
};

// The ring is there twice while it becomes a store, and a held call several times on its way there.
LastSteps::LastSteps(uint64_t count, EventSink& out, uint64_t most_bytes,
                     trace::ChunkSettings settings)
    : wanted_(count), out_(out), ring_(count, most_bytes / 6) {
  settings.bytes = std::clamp<uint64_t>(most_bytes / 32, 1, settings.bytes);
  encoder_ = std::make_unique<Encoder>(ring_, count, most_bytes / 16, settings);
}

LastSteps::~LastSteps() = default;

void LastSteps::accept(const Event& event) {
  if (encoder_) encoder_->thinner.accept(event);
  if (std::holds_alternative<End>(event)) release();
}

void LastSteps::finish() {
  release();
  out_.finish();
}

std::unordered_set<const Site*> LastSteps::release_sites() {
  if (!encoder_) return {};
  encoder_->background.wait();
  return encoder_->chunks.release_sites();
}

// What `out` fails on is not sent again by finish().
void LastSteps::release() {
  if (!encoder_) return;
  std::exchange(encoder_, nullptr)->thinner.finish();
  store_ = ring_.close();
  if (!store_) return;
  kept_ = std::min(wanted_, store_->chunks().back().end_step());
  copy_window(*store_, ring_, kept_, out_);
}

}  // namespace ripwalk::analysis
