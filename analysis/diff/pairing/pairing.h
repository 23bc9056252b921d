// Reads two traces side by side, and pairs each thread of one with the same thread of the other,
// however differently their threads took turns.
#pragma once

#include <functional>
#include <memory>

#include "analysis/diff/pairing/trace_cursor.h"

namespace ripwalk::analysis::diff {

class ThreadComparison {
 public:
  virtual ~ThreadComparison() = default;

  // Takes from its lanes until it needs more of one, or both have ended. False if it gives up.
  virtual bool advance() = 0;
};

class Pairing {
 public:
  using Start = std::function<std::unique_ptr<ThreadComparison>(const Lanes&)>;

  // When more than `budget` bytes wait, a thread is put off, and the traces are read again for it.
  Pairing(const Both<EventSource*>& sources, Follow follow, size_t budget);

  // False if a comparison gave up.
  bool run(const Start& start);

  const TraceCursor& side(size_t index) const { return sides_[index]; }

 private:
  enum class Status : uint8_t { active, put_off, finished };

  struct Pair {
    Lanes lanes;
    std::unique_ptr<ThreadComparison> comparison;
    Status status = Status::active;
    Both<size_t> weights{};
  };

  bool run_pass(const Start& start);
  Pair& pair_for(ThreadNumber thread, const Start& start);
  bool advance(Pair& pair);
  void weigh(Pair& pair);
  void put_off_heaviest();

  Both<TraceCursor> sides_;
  size_t budget_;
  std::map<ThreadNumber, Pair> pairs_;
  Both<size_t> weights_{};
};

}  // namespace ripwalk::analysis::diff
