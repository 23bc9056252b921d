#include "tests/end_to_end/store/store.h"

#include "analysis/chunks/checkpointer.h"
#include "trace/trace_reader.h"

namespace ripwalk::testing {

std::string StoreTest::record(const std::string& name, const Words& options,
                              const Words& command) const {
  const Outcome outcome = run(Words{"sh", "-c", R"(exec "$0" "$@" >/dev/null)", ripwalk_path(),
                                    "run", "-o", folder_ / name} +
                              options + Words{"--"} + command);
  EXPECT_TRUE(file_exists(folder_ / name)) << outcome.err;
  return folder_ / name;
}

std::string StoreTest::converted(const std::string& trace, const trace::ChunkSettings& settings) {
  std::string bytes;
  const auto reader = trace::open_trace(trace);
  trace::ChunkWriter writer([&](const std::string& more) { bytes += more; },
                            analysis::make_checkpointer(), settings);
  copy_events(*reader, writer);
  return bytes;
}

std::string StoreTest::saved(const std::string& name, std::string_view bytes) const {
  write_file(folder_ / name, bytes);
  return folder_ / name;
}

std::string StoreTest::as_jsonl(const std::string& trace) {
  const Outcome outcome = run_ripwalk({"show", trace, "--format", "jsonl"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return outcome.out;
}

}  // namespace ripwalk::testing
