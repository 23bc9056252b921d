// Traces one command in two ways, and compares the files.
#pragma once

#include "tests/support/expectations.h"
#include "tests/support/same_text.h"

namespace ripwalk::testing {

struct Summary {
  uint64_t executed = 0;
  uint64_t stepped = 0;

  // From ripwalk's last line on stderr.
  static Summary of(const Outcome& outcome);
};

// The program writes to /dev/null, whose fstat is the same in every run.
Outcome trace_to(const std::string& path, const Words& options, const Words& command);

// With --deterministic. Bursts must run nine instructions in ten, or the comparison would be idle.
void expect_engines_agree(const Words& options, const Words& command);

// Under bursts it prints and ends as it does by itself. Gives what ripwalk said.
Outcome expect_undisturbed(const Words& options, const Words& command);

}  // namespace ripwalk::testing
