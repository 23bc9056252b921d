// Traces as people save them, and the files that commands must leave alone.
#include "tests/end_to_end/cli/in_folder.h"

namespace ripwalk::testing {
namespace {

struct Files : InFolder {
  void SetUp() override {
    prepare("a.out", "ripwalk run -o a.jsonl ./a.out 12 && ripwalk run -o b.jsonl ./a.out 8");
  }

  // All that the commands print about a.jsonl after `filter`, from a file and from a pipe.
  std::string answers(const std::string& filter) const {
    return shell("exec 2>&1; (" + filter + ") <a.jsonl >saved; for t in saved -; do " +
                 "for c in \"show $t\" \"show $t --format jsonl\" \"state $t 9\" \"stats $t\" " +
                 "\"why $t end rax\" \"diff $t b.jsonl\"; " +
                 "do ripwalk $c < <(cat saved); echo status $?; done; done")
        .out;
  }
};

TEST_F(Files, ATraceReadsTheSameHoweverItWasSaved) {
  const std::string clean = answers("cat");
  ASSERT_THAT(clean,
              AllOf(HasSubstr("classify"), HasSubstr("status 1"), Not(HasSubstr("status 2"))));
  for (const char* const filter :
       {R"(sed 's/$/\r/')", R"(printf '\xef\xbb\xbf'; cat)", "head -c -1", "echo; sed G", "jq -c .",
        "jq -S -c .", R"(jq . | sed 's/$/\r/')", "zstd", "zstd --long=31"})
    EXPECT_EQ(answers(filter), clean) << filter;
}

TEST_F(Files, DiffShowsSavedTracesInTheChosenSyntax) {
  const Outcome outcome = shell("ripwalk diff --syntax att - b.jsonl <a.jsonl");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("(%rbp)"), Not(HasSubstr("PTR"))));
}

TEST_F(Files, DiffRefusesAnEngineForSavedTraces) {
  expect_refusal(shell("ripwalk diff --engine step a.jsonl b.jsonl"), 2, {"--run"});
}

TEST_F(Files, DiffKeepsItsRunsBesideAProgramCalledAOut) {
  EXPECT_EQ(shell("ripwalk diff --keep . --run './a.out 12' './a.out 8'").status, 1);
  EXPECT_EQ(read_file(folder / "a.out"), read_file(fixture("walkthroughs/decision")));
  EXPECT_EQ(read_file(folder / "a.stdout"), "14\n");
}

TEST_F(Files, DiffKeepsNothingInPlaceOfAnInput) {
  for (const std::string input : {"a.stdout", "b.stderr", "b.jsonl.zst"}) {
    write_file(folder / input, "precious");
    expect_refusal(shell("ripwalk diff --keep . --run './a.out 12' './a.out 8' --stdin " + input),
                   2, {"refusing", input});
    EXPECT_EQ(read_file(folder / input), "precious");
  }
}

}  // namespace
}  // namespace ripwalk::testing
