// The progress line shares a terminal with the program.
#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

// The lines that a terminal shows after these bytes.
Words screen_after(std::string_view bytes) {
  Words lines(1);
  for (size_t column = 0; !bytes.empty(); bytes.remove_prefix(1)) {
    if (bytes.starts_with("\x1b[K")) {
      lines.back().resize(column, ' ');
      bytes.remove_prefix(2);
    } else if (bytes[0] == '\r') {
      column = 0;
    } else if (bytes[0] == '\n') {
      lines.emplace_back(column, ' ');
    } else {
      lines.back().replace(column++, 1, 1, bytes[0]);
    }
  }
  return lines;
}

struct Progress : ::testing::TestWithParam<std::string> {};

TEST_P(Progress, LeavesWhatTheProgramPrintsAsItIs) {
  const TempFolder folder;
  const Process terminal(
      {"script", "-qec",
       ripwalk_path() + " run -o t.jsonl " + fixture("run/prompt") + ' ' + GetParam(), "/dev/null"},
      {.folder = folder.path(), .piped_input = true});
  terminal.wait_for_out(" steps in ");
  write_file(folder / "go", "");
  const Words screen = screen_after(terminal.wait().out);
  EXPECT_THAT(screen[0], AllOf(StartsWith("name? ripwalk: "), HasSubstr("steps traced")));
}

// The scan is made a long one by stopping it again and again.
TEST(ScanProgress, ShowsAfterASecondAndIsTakenAway) {
  const TempFolder folder;
  run_shell("ripwalk record --max-steps 30000000 awk 'BEGIN { while (i < 1000000) i++ }'",
            {.folder = folder.path()});
  const Process terminal({"script", "-qec",
                          ripwalk_path() + " show awk.rip --format folded -o out & " +
                              "until [ -e go ]; do sleep 0.02; kill -STOP $! || exit; sleep 1; " +
                              "kill -CONT $!; done; wait",
                          "/dev/null"},
                         {.folder = folder.path(), .piped_input = true});
  terminal.wait_for_out(" steps in ");
  write_file(folder / "go", "");
  EXPECT_THAT(screen_after(terminal.wait().out),
              ElementsAre(StartsWith("ripwalk: awk.rip: warning: it ends early"), ""));
}

INSTANTIATE_TEST_SUITE_P(By, Progress, ::testing::Values("stdout", "tty", "child", "exit"),
                         [](const auto& way) { return way.param; });

}  // namespace
}  // namespace ripwalk::testing
