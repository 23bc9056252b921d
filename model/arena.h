// Storage that hands out uninitialised runs of values, never moves them, and is reused as a whole.
#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

namespace ripwalk {

template <typename T>
class Arena {
 public:
  T* allocate(size_t count) {
    if (count > static_cast<size_t>(end_ - next_)) [[unlikely]]
      open_chunk(count);
    T* const run = next_;
    next_ += count;
    return run;
  }

  // Takes back the end of the latest run, from `first` on.
  void give_back(T* first) { next_ = first; }

  void clear() {
    used_chunks_ = 0;
    next_ = end_ = nullptr;
  }

  size_t footprint() const {
    size_t total = 0;
    for (const Chunk& chunk : chunks_) total += chunk.size * sizeof(T);
    return total;
  }

 private:
  static constexpr size_t chunk_bytes = 64 << 10;
  // Readers may load a whole vector register from the last value.
  static constexpr size_t slack = 64 / sizeof(T) + 1;

  struct Chunk {
    std::unique_ptr<T[]> values;
    size_t size = 0;
  };

  [[gnu::noinline]] void open_chunk(size_t count) {
    if (used_chunks_ == chunks_.size()) chunks_.emplace_back();
    Chunk& chunk = chunks_[used_chunks_++];
    if (chunk.size < count) {
      chunk.size = std::max(count, chunk_bytes / sizeof(T));
      chunk.values = std::make_unique_for_overwrite<T[]>(chunk.size + slack);
    }
    next_ = chunk.values.get();
    end_ = next_ + chunk.size;
  }

  T* next_ = nullptr;
  T* end_ = nullptr;
  std::vector<Chunk> chunks_;
  size_t used_chunks_ = 0;
};

}  // namespace ripwalk
