// Files that are cut, damaged or too new.
#include <gmock/gmock.h>

#include <csignal>
#include <cstdlib>
#include <random>

#include "analysis/moment/state.h"
#include "analysis/origins/origins.h"
#include "analysis/profile/statistics.h"
#include "replay/debuggee.h"
#include "tests/end_to_end/store/store.h"
#include "tests/support/trace.h"
#include "trace/trace_reader.h"

namespace ripwalk::testing {
namespace {

using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class Damaged : public StoreTest {
 protected:
  const std::string jsonl_ =
      record("t.jsonl", {"--libs", "-f", "--max-steps", "6000"}, {fixture("text/events")});
  const std::string bytes_ = converted(jsonl_, {.steps = 1000});
  std::mt19937_64 random_{3};
};

TEST_F(Damaged, ACutFileOpensUpToItsLastWholeChunk) {
  const std::string whole = read_file(jsonl_);
  const size_t second_chunk = bytes_.find("CHNK", 20);
  for (int round = 0; round < 12; ++round) {
    const std::string cut =
        bytes_.substr(0, second_chunk + random_() % (bytes_.rfind("CHNK") - second_chunk));
    const Outcome outcome = run_ripwalk({"show", saved("cut.rip", cut), "--format", "jsonl"});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_TRUE(whole.starts_with(outcome.out));
    const size_t steps = Trace::parse(outcome.out).steps.size();
    EXPECT_TRUE(steps > 0 && steps % 1000 == 0) << steps;
    EXPECT_THAT(outcome.err, HasSubstr("warning: it is cut off after " +
                                       std::to_string(steps / 1000) + ",000 steps"));
  }
}

TEST_F(Damaged, WithoutItsIndexNothingIsLost) {
  std::string damaged = bytes_;
  damaged[bytes_.size() - 20] ^= 1;
  for (const std::string& bytes : {damaged, bytes_.substr(0, bytes_.rfind("INDX"))})
    expect_same_text(as_jsonl(saved("t.rip", bytes)), read_file(jsonl_));
}

TEST_F(Damaged, AChangedBitGivesAnErrorOrChangesNoAnswer) {
  int errors = 0;
  for (int round = 0; round < 40; ++round) {
    std::string bytes = bytes_;
    bytes[9 + random_() % (bytes.size() - 9)] ^= 1 << random_() % 8;
    const Outcome outcome = run_ripwalk({"show", saved("t.rip", bytes), "--format", "jsonl"});
    if (outcome.status == 0)
      expect_same_text(outcome.out, read_file(jsonl_));
    else
      EXPECT_THAT(outcome.err,
                  ContainsRegex("is damaged, and its steps [0-9]+ to [0-9]+ are lost"));
    errors += outcome.status != 0;
  }
  EXPECT_GT(errors, 10);
}

TEST_F(Damaged, TheStepsAfterADamagedOneCanStillBeRead) {
  std::string bytes = bytes_;
  bytes[bytes.find("\x28\xb5\x2f\xfd") + 20] ^= 1;
  const std::string path = saved("t.rip", bytes);
  EXPECT_THAT(run_ripwalk({"stats", path}).err, HasSubstr("its steps 0 to 999 are lost"));
  EXPECT_EQ(run_ripwalk({"state", path, "2500"}).out, run_ripwalk({"state", jsonl_, "2500"}).out);
}

TEST_F(Damaged, ASearchForPrintedTextSkipsTheChunksThatPrintNothing) {
  const std::string script = "echo early text; i=0; while [ $i -lt 100 ]; do i=$((i + 1)); done";
  const std::string whole = record("sh.rip", {"--all"}, {"sh", "-c", script});
  std::string bytes = converted(whole, {.steps = 20'000});
  const size_t last_but_one = bytes.rfind("CHNK", bytes.rfind("CHNK") - 1);
  bytes[bytes.find("\x28\xb5\x2f\xfd", last_but_one) + 10] ^= 1;
  const std::string path = saved("t.rip", bytes);
  ASSERT_THAT(run_ripwalk({"stats", path}).err, HasSubstr("are lost"));
  const Outcome outcome = run_ripwalk({"why", path, "--printed", "early text"});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  expect_same_text(outcome.out, run_ripwalk({"why", whole, "--printed", "early text"}).out);
}

TEST_F(Damaged, ANewerVersionIsRefusedByName) {
  std::string bytes = bytes_;
  bytes[trace::rip_signature.size()] = 7;
  const Outcome outcome = run_ripwalk({"stats", saved("t.rip", bytes)});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("has version 7 of the .rip format"));
}

TEST_F(Damaged, TheFileOfAKilledRecordingOpens) {
  const Process recording(
      {ripwalk_path(), "record", "-o", folder_ / "killed.rip", "sh", "-c", "while :; do :; done"});
  recording.wait_until("some steps are saved", [&] {
    return run_ripwalk({"state", folder_ / "killed.rip", "3000000"}).status == 0;
  });
  recording.signal_group(SIGKILL);
  const Outcome outcome = run_ripwalk({"state", folder_ / "killed.rip", "end"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("it is cut off after"));
}

// Changes one section and gives it a right checksum, so that the reader itself has to cope.
std::string with_a_changed_section(const trace::ContainerReader& file, std::mt19937_64& random) {
  trace::ContainerWriter writer;
  std::string bytes;
  const size_t chosen = random() % file.chunks().size();
  for (size_t chunk = 0; chunk < file.chunks().size(); ++chunk) {
    trace::BySection<std::string> sections;
    for (size_t i = 0; i < sections.size(); ++i)
      sections.at(i) = file.read(chunk, trace::Section(i));
    std::string& section = sections.at(random() % static_cast<size_t>(trace::Section::page_bits));
    if (chunk == chosen && !section.empty()) {
      std::string plain = trace::unpack(section);
      for (uint64_t left = 1 + random() % 3; left > 0; --left)
        plain.replace(random() % plain.size(), random() % 2 + 1, random() % 8 ? 1 : 9,
                      static_cast<char>(random()));
      section = trace::pack(plain);
    }
    bytes += writer.add(file.chunks()[chunk], sections);
  }
  return bytes + writer.close();
}

void replay_through(trace::RipReader& store) {
  replay::Debuggee debuggee(store, {}, [] {});
  const RegisterSubset start = debuggee.registers(debuggee.stop().cursor.thread);
  const Address stack = start.values.rsp() - 512;
  const replay::Traps traps{.breakpoints = {{{start.values.rip + 1}, {}}},
                            .watchpoints = {{range_at(stack, 8), replay::Watchpoint::access}}};
  std::array<uint8_t, 1024> bytes{};
  for (const auto direction : {replay::Direction::forward, replay::Direction::backward})
    for (int round = 0; round < 6; ++round) {
      const ThreadNumber thread =
          debuggee.resume({direction}, round < 4 ? traps : replay::Traps{}).cursor.thread;
      debuggee.resume({direction, thread}, traps);
      debuggee.memory().read(stack, bytes);
    }
}

// RIPWALK_SEEDS=100000 tries more of them.
TEST_F(Damaged, NoSectionCanCrashAReader) {
  const trace::ContainerReader file(
      std::make_unique<trace::InputFile>(saved("t.rip", bytes_), trace::Passes::one));
  const char* const wanted = std::getenv("RIPWALK_SEEDS");
  int refused = 0;
  for (int seed = 0; seed < (wanted ? std::stoi(wanted) : 300); ++seed) {
    std::mt19937_64 random(seed);
    const auto reader =
        trace::open_trace(saved("changed.rip", with_a_changed_section(file, random)));
    const analysis::Moment moment{random() % 6000};
    try {
      analysis::find_state(*reader, {moment});
      analysis::find_origins(*reader, {moment, "rbx"});
      reader->rewind();
      analysis::count_trace(*reader);
      replay_through(dynamic_cast<trace::RipReader&>(*reader));
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 30);
}

}  // namespace
}  // namespace ripwalk::testing
