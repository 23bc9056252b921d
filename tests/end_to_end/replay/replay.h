// Records a program, and drives the real gdb on the recording.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "model/address.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace ripwalk::testing {

struct TracedStep {
  uint64_t rip;
  uint32_t thread;
  std::string loc;
};

class ReplayTest : public ::testing::Test {
 protected:
  // ripwalk run OPTIONS -o NAME -- COMMAND, without an environment.
  Outcome record(const Words& command, const Words& options = {"--all"},
                 const std::string& name = "t.rip");
  // Cuts the recording into many more chunks than it has.
  void cut_into_chunks(uint64_t steps);
  std::vector<TracedStep> steps() const;

  // All that gdb prints, on stdout and stderr. The end of the trace is in GDB 13's words.
  std::string gdb(const Words& commands, const Words& options = {}) const;
  // The arguments that make gdb run these commands and leave.
  static Words batch(const Words& commands);

  TempFolder folder_;
  std::string trace_;
};

// Fails unless the text has these parts, in this order.
void expect_in_order(const std::string& text, const Words& parts);
// The first group of each match.
Words matches(const std::string& text, const std::string& pattern);

}  // namespace ripwalk::testing
