#include "analysis/last/chunk_ring.h"

#include <algorithm>
#include <numeric>

namespace ripwalk::analysis {
namespace {

using trace::PackedChunk;
using trace::Section;

uint64_t footprint_of(const PackedChunk& chunk) {
  return std::accumulate(chunk.header.sizes.begin(), chunk.header.sizes.end(), sizeof chunk);
}

}  // namespace

void ChunkRing::add(std::string_view bytes) {
  std::optional<PackedChunk> chunk = trace::take_apart(bytes);
  if (!chunk) return;
  const uint64_t end = chunk->header.end_step();
  bytes_ += footprint_of(chunks_.emplace_back(std::move(*chunk)));
  // Reading can begin only at a checkpoint.
  for (size_t next = 1; next < chunks_.size(); ++next) {
    const trace::ChunkHeader& header = chunks_[next].header;
    if (!header.is_a_start()) continue;
    if (end - header.first_step <= wanted_ && bytes_ + file_.size() <= most_bytes_) break;
    for (; next > 0; --next) drop_oldest();
  }
}

void ChunkRing::drop_oldest() {
  PackedChunk& oldest = chunks_.front();
  image_.pass_over(oldest);
  bytes_ -= footprint_of(oldest);
  dropped_steps_ = oldest.header.end_step();
  trace::BySection<std::string> catalog;
  for (const Section section : {Section::descriptions, Section::new_sites, Section::new_names})
    catalog[section] = std::move(oldest.sections[section]);
  if (hollow_chunks_ == 0 || !std::ranges::all_of(catalog, &std::string::empty)) {
    oldest.header.first_step = oldest.header.steps = 0;
    file_ += container_.add(oldest.header, catalog);
    ++hollow_chunks_;
  }
  chunks_.pop_front();
}

std::unique_ptr<trace::RipReader> ChunkRing::close() {
  if (chunks_.empty()) return nullptr;
  file_.reserve(file_.size() + bytes_);
  for (; !chunks_.empty(); chunks_.pop_front()) {
    chunks_.front().header.first_step -= dropped_steps_;
    file_ += container_.add(chunks_.front().header, chunks_.front().sections);
  }
  file_ += container_.close();
  return std::make_unique<trace::RipReader>(std::make_unique<trace::InputFile>(
      trace::StoredBytes("what --last kept", std::make_shared<std::string>(std::move(file_)))));
}

}  // namespace ripwalk::analysis
