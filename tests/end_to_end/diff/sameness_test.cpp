// Equal runs are called the same, and nothing else is.
#include <fmt/format.h>

#include <random>

#include "tests/end_to_end/diff/diff.h"

namespace ripwalk::testing {
namespace {

using ::testing::HasSubstr;

class TwoRuns : public Diff, public ::testing::WithParamInterface<Words> {
 protected:
  void expect_same(const Words& options) {
    write_file(folder_ / "input", "pear 3\napple 10\nfig 7\n");
    const Words command = GetParam() + Words{folder_ / "input"};
    const Outcome outcome =
        text({record("a.jsonl.zst", options, command), record("b.jsonl.zst", options, command)});
    EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  }
};

TEST_P(TwoRuns, AreTheSameFromMain) { expect_same({}); }
TEST_P(TwoRuns, AreTheSameWithAslr) { expect_same({"--aslr"}); }
TEST_P(TwoRuns, AreTheSameFromTheFirstInstruction) {
  if (GetParam()[0] == "awk")
    GTEST_SKIP() << "srandom branches on a seed that mawk takes from the clock";
  expect_same({"--all"});
}

INSTANTIATE_TEST_SUITE_P(Debian, TwoRuns,
                         ::testing::Values(Words{"ls", "-l"}, Words{"sort", "-k2n"},
                                           Words{"gzip", "-c"}, Words{"sha256sum"},
                                           Words{"sed", "s/p/q/"}, Words{"wc"},
                                           Words{"awk", "{s += $2} END {print s}"},
                                           Words{"date", "+%Y", "-r"}, Words{"base64"},
                                           Words{"dash", "-c", "read x < $0; echo $x"}),
                         [](const auto& test) { return test.param[0]; });

TEST_F(Diff, LooksIntoAChildProcess) {
  write_file(folder_ / "a", "sesame00");
  write_file(folder_ / "b", "sexame00");
  const std::string wrapper =
      "setsid --fork --wait wc -w < ";  // wc looks each letter up in a table
  const Outcome outcome =
      text({"--level", "address", "--run", wrapper + (folder_ / "a"), wrapper + (folder_ / "b")});
  EXPECT_EQ(outcome.status, 1) << outcome.out << outcome.err;
  EXPECT_THAT(outcome.out, HasSubstr("ran again with -f"));
}

TEST_F(Diff, RefusesAPipeline) {
  const Outcome outcome = text({"--run", "echo a | cat", "echo '|'"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("needs a shell"));
}

TEST_F(Diff, SetsEachKindOfNoiseAside) {
  for (const Words& options : {Words{}, Words{"--aslr"}, Words{"--all"}}) {
    const Words traces = {record("a.jsonl", options, {"./noisy"}),
                          record("b.jsonl", options, {"./noisy"})};
    const Comparison result = compare(Words{"--show-noise"} + traces);
    EXPECT_EQ(result.status, 0) << text(traces).out;
    EXPECT_GT(result.report["noise"].size(), 0);
    EXPECT_EQ(compare(Words{"--level", "calls"} + traces).status, 0);
    if (!options.empty()) continue;
    for (const char* kind : {"canary", "random", "clock", "process_id"})
      EXPECT_GT(result.report["set_aside"][kind].number(), 0) << kind;
  }
}

class Handed : public Diff {
 protected:
  Outcome compare_runs(const Words& scope, const Words& a, const Words& b) const {
    const Words options = Words{"--aslr"} + scope;
    return text({record("a.jsonl", options, a), record("b.jsonl", options, b)});
  }
};

TEST_F(Handed, NoiseStaysNoiseWhereFoldedCodeTakesIt) {
  for (const char* program : {"./handed", "./handed32"})
    for (const char* way : {"copy", "move"}) {
      const Outcome outcome = compare_runs({}, {program, way}, {program, way});
      EXPECT_EQ(outcome.status, 0) << program << ' ' << way << '\n' << outcome.out;
    }
}

TEST_F(Handed, DataThatIsCopiedBesideNoiseStillDiffers) {
  for (const char* program : {"./handed", "./handed32"}) {
    const Comparison result = compare({record("a.jsonl", {"--aslr"}, {program, "copy", "x"}),
                                       record("b.jsonl", {"--aslr"}, {program, "copy", "y"})});
    std::vector<Json> in_use = result.of_kind("data");
    std::erase_if(in_use,
                  [](const Json& place) { return !place["a"]["loc"].text().starts_with("use+"); });
    ASSERT_FALSE(in_use.empty()) << program;
    for (const Json& place : in_use) {
      EXPECT_EQ(place["count"].number(), 1) << program;
      EXPECT_EQ(place["origin"]["what"].text(), "argv[2]") << program;
    }
  }
}

TEST_F(Handed, ValuesMadeFromAddressesBetweenCallsAreNoise) {
  const Words command = {"./handed", "addresses"};
  const Outcome outcome = compare_runs({"--function", "use"}, command, command);
  EXPECT_EQ(outcome.status, 0) << outcome.out;
}

TEST_F(Handed, AnArgumentInARegisterIsNoLeftover) {
  for (const char* program : {"./handed", "./handed32"}) {
    const Outcome outcome =
        compare_runs({"--function", "use"}, {program, "plain", "x"}, {program, "plain", "y"});
    EXPECT_EQ(outcome.status, 1) << program;
    EXPECT_THAT(outcome.out, ::testing::Not(HasSubstr("--deterministic")));
  }
}

TEST_F(Handed, RandomBytesFromOutsideTheScopeComeWithTheWayOut) {
  const Words command = {"./handed", "random"};
  const Outcome outcome = compare_runs({"--function", "use"}, command, command);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, HasSubstr("--deterministic"));
  const Words fixed = {"--function", "use", "--deterministic"};
  EXPECT_EQ(text({record("a.jsonl", fixed, command), record("b.jsonl", fixed, command)}).status, 0);
}

TEST_F(Diff, RunGivesBothTheSameSeedAndStack) {
  EXPECT_EQ(text({"--run", "./noisy branch", "./noisy branch"}).status, 0);
  const Comparison result =
      compare({"--run", "./noisy b", "./noisy 'a much longer \"argument\" than the other'"});
  EXPECT_EQ(result.status, 0);
  EXPECT_FALSE(result.report["set_aside"].has("layout"));
  EXPECT_FALSE(result.report["set_aside"].has("canary"));
}

TEST_F(Diff, BuildsThatComputeTheSameAreTheSame) {
  for (const std::string build : {"optimised", "inlined", "clang", "without_debug"}) {
    const Outcome outcome = text({"--run", "./overflow 21 4", "./overflow_" + build + " 21 4"});
    EXPECT_EQ(outcome.status, 0) << outcome.out;
  }
}

TEST_F(Diff, PatchedCodeIsNotTheSame) {
  const std::string original = record("a.jsonl", {}, {fixture("walkthroughs/decision"), "100"});
  std::string content = read_file(original);
  content.replace(content.find("837dfc0a"), 8, "837dfc0b");  // cmp with 11, not 10
  write_file(folder_ / "b.jsonl", content);
  EXPECT_EQ(compare({original, folder_ / "b.jsonl"}).first()["a"]["loc"].text(), "classify+0x7");
}

TEST_F(Diff, ACutTraceIsNeverTheSame) {
  const std::string whole = record("whole.jsonl", {}, {"./loops", "1"});
  const std::string content = read_file(whole);
  write_file(folder_ / "cut.jsonl", content.substr(0, content.size() / 2));
  const std::string limited = record("limited.jsonl", {"--max-steps", "100"}, {"./loops", "1"});
  for (const Words& pair :
       {Words{whole, folder_ / "cut.jsonl"}, Words{folder_ / "cut.jsonl", folder_ / "cut.jsonl"},
        Words{limited, whole}}) {
    const Comparison result = compare(pair);
    EXPECT_EQ(result.status, 2);
    EXPECT_EQ(result.report["verdict"].text(), "incomplete");
  }
  EXPECT_THAT(text({limited, limited}).out, HasSubstr("Only the first 100 steps"));
}

TEST_F(Diff, RefusesWhatCannotBeCompared) {
  const std::string plain = record("a.jsonl", {}, {"./reader"});
  const std::pair<Words, const char*> cases[] = {
      {{plain, record("b.jsonl", {"--libs"}, {"./reader"})},
       "A with the default scope and B with --libs"},
      {{plain, "reader"}, "not a ripwalk trace"},
      {{"--libs", plain, plain}, "need --run"},
      {{"-o", plain, plain, plain}, "refusing to overwrite"},
      {{"--run", "./reader 'open", "./reader"}, "ends inside a quote"},
      {{"--run", "./reader", "./missing"}, "missing"},
  };
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = text(arguments);
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_THAT(outcome.err, HasSubstr(message));
  }
}

TEST_F(Diff, TakesATraceFromAPipe) {
  record("a.jsonl", {}, {"./loops", "1"});
  record("b.jsonl", {}, {"./loops", "2"});
  const RunOptions here{.folder = folder_.path()};
  const Outcome piped = run_shell("cat b.jsonl | ripwalk diff a.jsonl -", here);
  EXPECT_EQ(piped.status, 1);
  EXPECT_EQ(piped.out, run_shell("ripwalk diff a.jsonl b.jsonl", here).out);
}

// One hex digit of a register, an address or a value is changed in one of two separate runs.
TEST_F(Diff, FindsAPlantedChangeAtItsStep) {
  const Words command = {"./secrets", "look_up", "sesame00"};
  const std::string original = record("a.jsonl", {}, command);
  const Words lines = lines_of(read_file(record("b.jsonl", {}, command)));
  const std::array fields = {R"("rax":"0x)", R"("rdx":"0x)", R"("rsp":"0x)", R"("addr":"0x)",
                             R"("value":"0x)"};
  std::mt19937 random(5);
  for (int planted = 0; planted < 60;) {
    const size_t chosen = random() % lines.size();
    const std::string field = fields[random() % fields.size()];
    const size_t at = lines[chosen].find(field);
    if (!lines[chosen].starts_with(R"({"type":"insn")") || at == std::string::npos) continue;
    std::string changed;
    int64_t step = 0;
    for (size_t i = 0; i < lines.size(); ++i) {
      std::string line = lines[i];
      step += i < chosen && line.starts_with(R"({"type":"insn")");
      if (char& digit = line[i == chosen ? line.find('"', at + field.size()) - 1 : 0]; i == chosen)
        digit = digit == '1' ? '2' : '1';
      changed += line + '\n';
    }
    write_file(folder_ / "changed.jsonl", changed);
    const Comparison result = compare({original, folder_ / "changed.jsonl"});
    ASSERT_EQ(result.status, 1) << lines[chosen] << field;
    EXPECT_EQ(result.first()["b"]["step"].number(), step) << lines[chosen] << field;
    ++planted;
  }
}

}  // namespace
}  // namespace ripwalk::testing
