// Where a value came from: back through copies, arithmetic and memory to where it was made.
#pragma once

#include <memory>
#include <string>

#include "analysis/origins/fault.h"
#include "analysis/origins/search.h"

namespace ripwalk::analysis {

struct Question {
  Moment moment;
  // A register, a flag, rip, an address or an expression; or faulting_operand.
  std::string place;
  size_t most_links = 100;
  std::string printed;  // in place of the moment and the place: text that the program printed
};

struct Explanation {
  std::unique_ptr<AskedTrace> trace;
  std::unique_ptr<Snapshot> at;
  PlaceValue subject;
  std::optional<Value> variable;  // if the subject is an expression
  Chain chain;

  // The heap block that the subject lies in or, failing that, points to.
  std::optional<HeapBlock> block;
  const Type* block_type = nullptr;
  Address in_block;

  std::optional<Fault> fault;
  // Of the index, if the value was merely looked up in a table.
  std::optional<Chain> index_chain;
};

// It follows what values are made from, and not the branches that led to them. An address is
// followed where it is to blame. Throws an Error for a step or place that the trace doesn't have.
Explanation find_origins(EventSource& source, const Question& question);

}  // namespace ripwalk::analysis
