// Runs ripwalk diff for a test.
#pragma once

#include <gmock/gmock.h>

#include "tests/support/files.h"
#include "tests/support/json.h"
#include "tests/support/process.h"

namespace ripwalk::testing {

struct Comparison : Outcome {
  Json report;

  Json first() const { return report["differences"][0]; }
  std::vector<Json> of_kind(std::string_view kind) const {
    std::vector<Json> found = report["differences"].items();
    std::erase_if(found, [&](const Json& difference) { return difference["kind"].text() != kind; });
    return found;
  }
};

class Diff : public ::testing::Test {
 protected:
  // Commands start in the folder of the fixtures.
  static Outcome text(const Words& arguments) {
    return run_ripwalk(Words{"diff"} + arguments, {.folder = fixture("diff")});
  }

  static Comparison compare(const Words& arguments) {
    const Outcome outcome = text(Words{"--format", "json"} + arguments);
    return {outcome, outcome.out.empty() ? Json() : Json::parse(outcome.out)};
  }

  std::string record(const std::string& name, const Words& options, const Words& command) const {
    const Outcome outcome =
        run_ripwalk(Words{"run", "-o", folder_ / name} + options + Words{"--"} + command,
                    {.folder = fixture("diff")});
    EXPECT_LT(outcome.status, 125) << outcome.err;
    return folder_ / name;
  }

  TempFolder folder_;
};

}  // namespace ripwalk::testing
