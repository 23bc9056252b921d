// Makes .rip files in ways that the command line has no options for.
#pragma once

#include <gtest/gtest.h>

#include <string>

#include "tests/support/files.h"
#include "tests/support/process.h"
#include "tests/support/same_text.h"
#include "trace/rip/chunk_writer.h"

namespace ripwalk::testing {

class StoreTest : public ::testing::Test {
 protected:
  // ripwalk run OPTIONS -o NAME -- COMMAND. Gives the file's path. The program writes to
  // /dev/null, whose fstat is the same in every run.
  std::string record(const std::string& name, const Words& options, const Words& command) const;
  // The bytes of a .rip file that holds the same trace.
  static std::string converted(const std::string& trace, const trace::ChunkSettings& settings);
  std::string saved(const std::string& name, std::string_view bytes) const;
  static std::string as_jsonl(const std::string& trace);

  TempFolder folder_;
};

}  // namespace ripwalk::testing
