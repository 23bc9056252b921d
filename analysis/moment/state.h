// What `state` shows of a moment.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "analysis/heap/heap_picture.h"
#include "analysis/moment/snapshot.h"

namespace ripwalk::analysis {

struct StateQuestion {
  Moment moment;
  std::vector<std::string> memory;  // address ranges and expressions
  size_t frames = 0;                // by default up to main, and 16 at most
  std::optional<size_t> blocks;
};

struct ShownMemory {
  std::string name;            // empty for an address
  AddressRange range;          // empty for a variable that isn't in memory
  std::optional<Value> value;  // of an expression
  std::vector<std::optional<uint8_t>> bytes;
  std::optional<HeapBlock> block;
  const Type* block_type = nullptr;
};

struct StateAnswer {
  std::unique_ptr<AskedTrace> trace;
  std::unique_ptr<Snapshot> at;
  size_t frames = 0;
  HeapPicture heap;
  std::vector<ShownMemory> memory;
};

// Throws an Error for a step or place that the trace doesn't have.
StateAnswer find_state(EventSource& source, const StateQuestion& question);

}  // namespace ripwalk::analysis
