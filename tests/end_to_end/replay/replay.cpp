#include "tests/end_to_end/replay/replay.h"

#include <regex>

#include "analysis/chunks/checkpointer.h"
#include "trace/rip/chunk_writer.h"
#include "trace/trace_reader.h"

namespace ripwalk::testing {

Outcome ReplayTest::record(const Words& command, const Words& options, const std::string& name) {
  trace_ = folder_ / name;
  Outcome outcome = run_ripwalk(Words{"run", "-o", trace_} + options + Words{"--"} + command,
                                {.environment = Words{}});
  EXPECT_TRUE(file_exists(trace_)) << outcome.err;
  return outcome;
}

void ReplayTest::cut_into_chunks(uint64_t steps) {
  std::string bytes;
  const auto reader = trace::open_trace(trace_);
  trace::ChunkWriter writer([&](const std::string& more) { bytes += more; },
                            analysis::make_checkpointer(), {.steps = steps});
  while (const Event* event = reader->next()) writer.accept(*event);
  writer.finish();
  write_file(trace_, bytes);
}

std::vector<TracedStep> ReplayTest::steps() const {
  std::vector<TracedStep> all;
  const auto reader = trace::open_trace(trace_);
  while (const Event* event = reader->next())
    if (const auto* some = std::get_if<Steps>(event))
      for (const Step& step : some->steps)
        all.push_back({step.site->rip.value, static_cast<uint32_t>(some->thread), step.site->loc});
  return all;
}

Words ReplayTest::batch(const Words& commands) {
  Words words = {"-nx", "-batch", "-iex", "set debuginfod enabled off"};
  for (const std::string& command : commands) words.insert(words.end(), {"-ex", command});
  return words;
}

std::string ReplayTest::gdb(const Words& commands, const Words& options) const {
  const Outcome outcome =
      run(Words{"sh", "-c", R"(exec "$0" "$@" 2>&1)", ripwalk_path(), "replay"} + options +
          Words{trace_, "--"} + batch(commands));
  return std::regex_replace(outcome.out, std::regex("Reached end of recorded history"),
                            "No more reverse-execution history");
}

void expect_in_order(const std::string& text, const Words& parts) {
  size_t at = 0;
  for (const std::string& part : parts) {
    const size_t found = text.find(part, at);
    ASSERT_NE(found, std::string::npos)
        << "'" << part << "' doesn't come after byte " << at << " of:\n"
        << text;
    at = found + part.size();
  }
}

Words matches(const std::string& text, const std::string& pattern) {
  const std::regex regex(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), regex, 1),
          std::sregex_token_iterator()};
}

}  // namespace ripwalk::testing
