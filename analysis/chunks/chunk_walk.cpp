#include "analysis/chunks/chunk_walk.h"

#include "analysis/chunks/checkpoint.h"

namespace ripwalk::analysis {

bool ChunkWalk::go_to(size_t chunk, size_t end, const std::function<void(const Event&)>& show) {
  const bool skips = next_chunk_ < chunk;
  for (; next_chunk_ < chunk; ++next_chunk_)
    store_.describe(next_chunk_, [&](const Event& event) {
      if (show && !std::holds_alternative<Steps>(event)) show(event);
      machine_.apply(event);
    });
  if (skips) restore_checkpoint(store_, chunk, machine_);
  store_.seek(chunk, end);
  next_chunk_ = end;
  return skips;
}

}  // namespace ripwalk::analysis
