// diff exits with 0 only if it has seen that nothing differs.
#include <fmt/format.h>

#include <random>

#include "tests/end_to_end/diff/diff.h"

namespace ripwalk::testing {
namespace {

class Verdict : public Diff {
 protected:
  Comparison compare_saved(const Words& scope, const Words& a, const Words& b,
                           const Words& options = {}) const {
    return compare(options + Words{record("a.jsonl", scope, a), record("b.jsonl", scope, b)});
  }
};

TEST_F(Verdict, BytesWrittenToAStreamOrAFileCount) {
  const std::string file = folder_ / "balance";
  const std::pair<std::string, const char*> cases[] = {
      {"", "standard output"}, {" " + file, "descriptor"}, {" " + file + " close", "descriptor"}};
  for (const auto& [arguments, name] : cases) {
    const Comparison result =
        compare({"--run", "./ledger" + arguments, "./ledger_dearer" + arguments});
    ASSERT_EQ(result.status, 1) << arguments;
    EXPECT_THAT(result.report["outputs"][0]["name"].text(), ::testing::StartsWith(name));
  }
  EXPECT_EQ(
      compare_saved({}, {"./ledger", file, "close"}, {"./ledger_dearer", file, "close"}).status, 1);
}

TEST_F(Verdict, OutputThatSavedTracesLackComesWithTheCommandThatSettlesIt) {
  const Comparison result = compare_saved({}, {"./ledger"}, {"./ledger_dearer_without_debug"});
  ASSERT_EQ(result.status, 2);
  const std::string advice = result.report["gaps"].items().back().text();
  EXPECT_EQ(run_shell(advice, {.folder = fixture("diff")}).status, 1);
}

TEST_F(Verdict, ALineThatStoresAnotherValueSettlesSavedTraces) {
  const Comparison result = compare_saved({}, {"./ledger"}, {"./ledger_dearer"});
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.first()["line"]["a"].text(), ::testing::HasSubstr("-= FEE"));
}

TEST_F(Verdict, OutputAndTheEndingCountAtEveryLevel) {
  EXPECT_EQ(compare({"--level", "control", "--run", "./secrets m sesame42", "./secrets m sesame43"})
                .report["outputs"][0],
            Json::parse(R"({"name":"standard output","a":"\"1\\n\"","b":"\"0\\n\""})"));
  const Comparison result = compare({"--level", "control", "--run", "./copied 01", "./copied 02"});
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.report["differences"].size(), 0);
  EXPECT_EQ(result.report["endings"][0]["b"].text(), "exit status 2");
}

TEST_F(Verdict, PrintedNoiseIsNoDifferenceBetweenEqualInputs) {
  EXPECT_EQ(text({"--run", "./copied pid", "./copied pid"}).status, 0);
}

TEST_F(Verdict, RunLooksInsideFoldedCallsByItself) {
  write_file(folder_ / "a", "01234567");
  write_file(folder_ / "b", "76543210");
  const Words options = {"--level", "address", "--function", "encrypt", "--run"};
  for (const auto& [a, b] : {std::pair<std::string, std::string>{"01234567", "76543210"},
                             {"<" + folder_ / "a", "<" + folder_ / "b"}}) {
    const Comparison leaky = compare(options + Words{"./encrypt s " + a, "./encrypt s " + b});
    ASSERT_EQ(leaky.status, 1) << a;
    EXPECT_THAT(leaky.first()["a"]["loc"].text(), ::testing::StartsWith("substitute+"));
    EXPECT_EQ(text(options + Words{"./encrypt w " + a, "./encrypt w " + b}).status, 0) << a;
    EXPECT_EQ(text(options + Words{"./encrypt s " + a, "./encrypt s " + a}).status, 0) << a;
  }
}

TEST_F(Verdict, SavedTracesCannotVouchForFoldedCalls) {
  const Words level = {"--level", "address"};
  const Words a = {"./encrypt", "s", "0123 it's"};
  const Words b = {"./encrypt", "s", "7654 it's"};
  const Comparison result = compare_saved({"--function", "encrypt"}, a, b, level);
  ASSERT_EQ(result.status, 2);
  const std::string advice = result.report["gaps"].items().back().text();
  EXPECT_EQ(run_shell(advice, {.folder = fixture("diff")}).status, 1);
  EXPECT_EQ(compare_saved({}, a, a, level).status, 0);
  EXPECT_EQ(compare_saved({"--libs"}, a, b, level).status, 1);
  EXPECT_EQ(compare_saved({"--libs"}, {a[0], "w", a[2]}, {b[0], "w", b[2]}, level).status, 0);
}

TEST_F(Verdict, AResultOfUnknownOriginIsNoNoise) {
  EXPECT_EQ(compare_saved({}, {"./retpoline", "4"}, {"./retpoline", "5"}).status, 1);
  EXPECT_EQ(compare_saved({"--aslr"}, {"./retpoline", "4"}, {"./retpoline", "4"}).status, 0);
}

TEST_F(Verdict, NamesAnArgumentThatWasCopiedAndAnInstructionThatChanged) {
  EXPECT_EQ(compare({"--run", "./copied 11", "./copied 19"}).first()["origin"]["what"].text(),
            "argv[1]");
  EXPECT_EQ(compare({"--level", "data", "--run", "./ledger", "./ledger_dearer"})
                .first()["origin"]["what"]
                .text(),
            "the changed instruction");
}

TEST_F(Verdict, CallsThatACompilerRewroteAreTheSame) {
  for (const char* build : {"./rewritten_optimised", "./rewritten_clang"}) {
    const Outcome outcome = text({"--run", "./rewritten", build});
    EXPECT_EQ(outcome.status, 0) << outcome.out;
  }
  // square() has no effects either, but its further call gives a new result.
  EXPECT_EQ(text({"--run", "./rewritten more", "./rewritten_optimised"}).status, 1);
}

// Each place of planted.c gets a change in turn, with random amounts and compiler options.
TEST_F(Verdict, NoChangePlantedInABuildOrItsLibraryIsTheSame) {
  std::mt19937 random(13);
  const RunOptions here{.folder = folder_.path()};
  const auto build = [&](const char* side, int place) {
    const std::string compile =
        fmt::format("gcc -g -O{} -DPLACE={} -DCHANGE={} {}", random() % 3, place,
                    1 + random() % 100, source_path("fixtures/diff/planted.c"));
    return run_shell(fmt::format("mkdir -p {0} && {1} -DLIBRARY -shared -fPIC -o {0}/libplanted.so "
                                 "&& {1} -L{0} -lplanted -Wl,-rpath,'$ORIGIN' -o {0}/planted",
                                 side, compile),
                     here)
        .status;
  };
  ASSERT_EQ(build("a", 0), 0);
  ASSERT_EQ(run_shell("ripwalk run -o a.jsonl a/planted", here).status, 0);
  for (int place = 0; place <= 9; ++place) {
    ASSERT_EQ(build("b", place), 0);
    const Outcome outcome = run_shell("ripwalk diff --run a/planted b/planted", here);
    EXPECT_EQ(outcome.status, place == 0 ? 0 : 1) << place << '\n' << outcome.out;
    if (place == 0) continue;
    EXPECT_NE(
        run_shell("ripwalk run -o b.jsonl b/planted; ripwalk diff a.jsonl b.jsonl", here).status, 0)
        << place;
  }
}

}  // namespace
}  // namespace ripwalk::testing
