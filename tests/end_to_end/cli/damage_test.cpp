// No damaged, cut or partial trace passes as whole.
#include "tests/end_to_end/cli/in_folder.h"

namespace ripwalk::testing {
namespace {

struct Damage : InFolder {
  void SetUp() override { prepare("prog", "ripwalk run -o whole.jsonl ./prog 12"); }

  // `make` writes t.jsonl.
  void expect_warning(const std::string& make, const std::string& words) const {
    ASSERT_EQ(shell(make + " && zstd -qf t.jsonl").status, 0);
    for (const std::string command :
         {"state t.jsonl end", "state t.jsonl 2", "state t.jsonl.zst 2", "why t.jsonl end rax",
          "why t.jsonl 2 rsp --format json", "stats - <t.jsonl", "show - < <(cat t.jsonl)",
          "show t.jsonl --steps 1..2", "show t.jsonl -o t.html", "show t.jsonl --format folded"}) {
      SCOPED_TRACE(command);
      expect_refusal(shell("ripwalk " + command), 0, {"warning", words});
    }
  }
};

TEST_F(Damage, ATraceWithoutItsEnd) {
  expect_warning("head -n -9 whole.jsonl >t.jsonl", "no end record");
  EXPECT_EQ(shell("ripwalk diff t.jsonl t.jsonl").status, 2);
}

TEST_F(Damage, ATraceThatHasLostSteps) {
  expect_warning("grep -v 'classify+0x4' whole.jsonl >t.jsonl", "its end record counts");
  EXPECT_EQ(shell("ripwalk diff t.jsonl t.jsonl").status, 2);
  EXPECT_THAT(shell("ripwalk show t.jsonl --steps 3.. -o e.jsonl 2>&-; ripwalk stats e.jsonl").err,
              HasSubstr("warning"));
}

TEST_F(Damage, ATraceThatStoppedEarly) {
  expect_warning("ripwalk run --max-steps 9 -o t.jsonl ./prog 12", "--max-steps");
  expect_warning("ripwalk run --max-size 12K -o t.jsonl ./prog 12", "--max-size");
}

TEST_F(Damage, AWholeTraceGetsNoWarning) {
  EXPECT_EQ(shell("ripwalk state whole.jsonl 2; ripwalk show whole.jsonl --steps 1..2").err, "");
}

}  // namespace
}  // namespace ripwalk::testing
