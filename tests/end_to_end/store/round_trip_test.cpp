// A .rip file gives back the very JSONL that went into it, however well the predictor guesses.
#include <random>

#include "analysis/chunks/checkpointer.h"
#include "tests/end_to_end/store/store.h"
#include "tests/support/random_events.h"
#include "trace/jsonl/jsonl_writer.h"
#include "trace/trace_reader.h"

namespace ripwalk::testing {
namespace {

// Any verb on any operands, in the shape of the real instruction so that it still gets to run.
trace::Operation wrong_operation(const Site& site, uint32_t vector_size) {
  trace::Operation op = trace::operation_of(site, vector_size);
  std::mt19937_64 random(site.rip.value);
  const auto wide = static_cast<int>(trace::Verb::none_wide);
  op.verb = static_cast<trace::Verb>(
      is_wide(op.verb) ? wide + random() % (static_cast<int>(trace::Verb::end) - wide)
                       : random() % wide);
  for (trace::Slot* place :
       {&op.destination, &op.first, &op.second, &op.third, &op.read.base, &op.write.index})
    if (random() % 3 == 0) *place = random() % trace::slot::end;
  op.variant = random();
  op.immediate = random() >> random() % 64;
  op.source_size = 1 << random() % 4;
  return op;
}

class RoundTrip : public StoreTest {
 protected:
  void expect_lossless(const std::string& jsonl) {
    const std::string original = read_file(jsonl);
    ASSERT_NE(original.find(R"("type":"insn")"), std::string::npos);
    for (const trace::ChunkSettings& settings : {trace::ChunkSettings{},
                                                 {.steps = 997, .bytes = 20'000},
                                                 {.steps = 30'011, .recognise = wrong_operation}}) {
      const std::string first = saved("t.rip", converted(jsonl, settings));
      expect_same_text(as_jsonl(first), original);
      // From a store to a store the steps go packed.
      if (settings.recognise == trace::operation_of && settings.steps > 997)
        expect_same_text(as_jsonl(saved("u.rip", converted(first, {.steps = 30'011,
                                                                   .recognise = wrong_operation}))),
                         original);
    }
  }
};

struct Run {
  std::string name;
  Words options;
  Words command;
};

class Programs : public RoundTrip, public ::testing::WithParamInterface<Run> {};

TEST_P(Programs, LoseNothing) {
  const std::string input = saved("input", "pear 3\napple 10\nfig 7\n");
  Words command = GetParam().command;
  if (command[0].find('/') == std::string::npos)
    command.push_back(input);
  else
    command[0] = fixture(command[0]);
  expect_lossless(record("t.jsonl", Words{"--max-steps", "250000"} + GetParam().options, command));
}

std::vector<Run> runs() {
  std::vector<Run> all = {
      {"folded_calls", {}, {"text/events"}},
      {"children", {"-f", "--all"}, {"text/events"}},
      {"backtraces", {"--backtrace"}, {"walkthroughs/call"}},
      {"att", {"--syntax", "att"}, {"text/containers"}},
      {"vectors", {"--libs"}, {"text/vectors"}},
      {"crash", {"--all", "--last", "5000"}, {"query/null"}},
      {"bits32", {"--all"}, {"hazards/m32_signals"}},
      {"mode_switch", {"--libs"}, {"hazards/mode_switch"}},
      {"long_accesses", {"--libs"}, {"hazards/rep_big"}},
      {"changing_code", {"--all"}, {"engines/changing_code"}},
      {"threads", {"--libs"}, {"hazards/thread_signal"}},
      {"exec", {"--all"}, {"hazards/exec_thread"}},
      {"goroutines", {}, {"stacks/goroutines"}},
  };
  for (const Words& command :
       {Words{"ls", "-l"}, Words{"sort", "-k2n"}, Words{"gzip", "-c"}, Words{"sha256sum"},
        Words{"sed", "s/p/q/"}, Words{"wc"}, Words{"awk", "{s += $2 / 3} END {print s}"},
        Words{"date", "+%Y", "-r"}, Words{"base64"}, Words{"grep", "p.*e"}})
    all.push_back({command[0], {"--all"}, command});
  return all;
}

INSTANTIATE_TEST_SUITE_P(Store, Programs, ::testing::ValuesIn(runs()),
                         [](const auto& test) { return test.param.name; });

class Seeded : public RoundTrip, public ::testing::WithParamInterface<int> {};

TEST_P(Seeded, RandomInstructionsLoseNothing) {
  const Outcome made =
      run({fixture("engines/make_random_code"), std::to_string(GetParam()), "2000"});
  expect_lossless(
      record("t.jsonl", {}, {fixture("engines/run_random_code"), saved("code", made.out)}));
}

TEST_P(Seeded, RandomEventsLoseNothing) {
  trace::OutputFile file({.path = folder_ / "t.jsonl"});
  trace::JsonlWriter writer(file);
  send_random_events(GetParam(), writer);
  file.close();
  expect_lossless(folder_ / "t.jsonl");
}

INSTANTIATE_TEST_SUITE_P(Store, Seeded, ::testing::Range(0, 4));

TEST_F(RoundTrip, ALiveRunGivesTheJsonlThatItWouldHaveWritten) {
  for (const Words& scope :
       {Words{}, Words{"--all", "-f"}, Words{"--function", "strlen"}, Words{"--last", "999"}}) {
    const Words options = Words{"--deterministic"} + scope;
    const Words command = {fixture("engines/interrupted"), "100", "0"};
    expect_same_text(as_jsonl(record("t.rip", options, command)),
                     read_file(record("t.jsonl", options, command)));
  }
}

// The tracer packs steps for the store, and makes each in full for JSONL.
TEST_F(RoundTrip, LiveRunsOfRealProgramsDoSoToo) {
  const std::string code =
      saved("code", run({fixture("engines/make_random_code"), "5", "2000"}).out);
  const Words options = {"--deterministic", "--all", "--max-steps", "400000"};
  for (const Words& command :
       {Words{"awk", "BEGIN {for (i = 0; i < 300; ++i) s += i / 3; print s}"},
        Words{"gzip", "-c", fixture("text/events")}, Words{fixture("text/containers")},
        Words{fixture("engines/run_random_code"), code}}) {
    // The first run may change the time at which its input was last read.
    record("t.rip", options, command);
    expect_same_text(as_jsonl(record("t.rip", options, command)),
                     read_file(record("t.jsonl", options, command)));
  }
}

TEST_F(RoundTrip, SitesThatAreReleasedKeepTheirNumbers) {
  const std::string jsonl = record("t.jsonl", {"--libs"}, {fixture("text/containers")});
  const auto reader = trace::open_trace(jsonl);
  std::string bytes;
  trace::ChunkWriter writer([&](const std::string& more) { bytes += more; },
                            analysis::make_checkpointer());
  for (int count = 1; const Event* event = reader->next(); ++count) {
    writer.accept(*event);
    if (count % 20 == 0) writer.release_sites();
  }
  writer.finish();
  const std::string path = saved("t.rip", bytes);
  expect_same_text(as_jsonl(path), read_file(jsonl));
  expect_same_text(run_ripwalk({"stats", path, "--format", "json"}).out,
                   run_ripwalk({"stats", jsonl, "--format", "json"}).out);
}

TEST_F(RoundTrip, GoesThroughPipes) {
  const std::string jsonl = record("t.jsonl", {}, {fixture("text/events")});
  const Outcome outcome =
      run_shell("ripwalk show t.jsonl --format rip | ripwalk show - --format jsonl",
                {.folder = folder_.path()});
  EXPECT_EQ(outcome.err, "");
  expect_same_text(outcome.out, read_file(jsonl));
}

// An operation that is wrong by mistake would still lose nothing, but it would show here.
TEST_F(RoundTrip, GuessesNearlyAllOfAHotProgram) {
  constexpr size_t steps = 20'000'000;
  const std::string path =
      record("t.rip", {"--libs", "--max-steps", std::to_string(steps)},
             {"sh", "-c", "i=0; while [ $i -lt 9999 ]; do i=$((i + 1)); done"});
  EXPECT_LT(read_file(path).size(), steps / 10);
}

}  // namespace
}  // namespace ripwalk::testing
