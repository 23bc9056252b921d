// Counts of the instructions that a trace ran, or that a file holds.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/event_stream.h"

namespace ripwalk::analysis {

struct Tally {
  std::string name;
  uint64_t count = 0;
};

struct FunctionTally {
  std::string name;
  uint64_t self = 0;
  uint64_t total = 0;  // with its callees; a recursive call's steps count once
  uint64_t calls = 0;
};

struct BranchTally {
  const Site* site = nullptr;
  uint64_t count = 0;
  uint64_t taken = 0;
};

struct FoldedTally {
  std::string name;
  uint64_t instructions = 0;
  uint64_t calls = 0;
};

// Each list has the largest count first.
struct Statistics {
  bool of_trace = false;  // a file has only the first four, and of a function only `self`
  uint64_t instructions = 0;
  std::vector<Tally> mnemonics;
  std::vector<Tally> registers;  // as operands name them
  std::vector<FunctionTally> functions;
  std::vector<BranchTally> branches;  // conditional ones
  std::vector<Tally> system_calls;
  std::vector<FoldedTally> folded;
};

Statistics count_trace(EventSource& source);

struct Code {
  ElfAddress address;
  std::span<const uint8_t> bytes;
};

struct FunctionExtent {
  std::string_view name;
  ElfAddress start;
  uint64_t size = 0;
};

// Decodes from the start of each section and of each function, which are sorted and disjoint.
Statistics count_code(Architecture architecture, std::span<const Code> sections,
                      std::span<const FunctionExtent> functions);

}  // namespace ripwalk::analysis
