// A JSONL trace, as end-to-end tests look at it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tests/support/json.h"
#include "tests/support/process.h"

namespace ripwalk::testing {

struct Trace {
  std::vector<Json> records;
  std::vector<Json> steps;  // the insn records

  static Trace parse(std::string_view jsonl);
  static Trace read(const std::string& path);

  std::vector<Json> of_type(std::string_view type) const;
  std::vector<Json> steps_in(std::string_view function) const;
  Json step_at(std::string_view loc) const;  // the first; throws if there is none
  Json end() const;                          // absent if the trace was cut short
};

// "main" for a record whose loc is "main+0x4".
std::string function_in(const Json& record);

// The function of each step or frame.
Words functions_in(const std::vector<Json>& records);

// One field of each record, as text.
Words column(const std::vector<Json>& records, std::string_view field);

struct TracedRun : Outcome, Trace {};

// ripwalk run OPTIONS -o FILE.jsonl -- COMMAND
TracedRun trace(const Words& options, const Words& command, const RunOptions& how = {});

}  // namespace ripwalk::testing
