// A test that runs shell lines in a folder of its own, beside a copy of a program.
#pragma once

#include "tests/support/expectations.h"

namespace ripwalk::testing {

struct InFolder : ::testing::Test {
  Outcome shell(const std::string& line) const {
    return run_shell(line, {.folder = folder.path()});
  }

  void prepare(const std::string& program, const std::string& line) const {
    ASSERT_EQ(
        shell("cp " + fixture("walkthroughs/decision") + ' ' + program + " && " + line).status, 0);
  }

  TempFolder folder;
};

}  // namespace ripwalk::testing
