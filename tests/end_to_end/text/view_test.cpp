// The text view on programs with more to show, on a terminal, and against hostile names.
#include <fmt/format.h>

#include <algorithm>

#include "tests/end_to_end/text/text.h"

namespace ripwalk::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// These lines have no wide characters.
size_t widest_line(const std::string& text) {
  size_t widest = 0;
  for (const std::string& line : lines_of(text))
    widest = std::max<size_t>(widest, std::ranges::count_if(line, [](char c) {
                                return (c & 0xc0) != 0x80 && c != '\r';
                              }));
  return widest;
}

std::string on_terminal(int columns, const std::string& command) {
  const Outcome outcome = run_shell(fmt::format(
      "env -u NO_COLOR TERM=xterm script -qec 'stty cols {}; {}' /dev/null", columns, command));
  EXPECT_EQ(outcome.status, 0) << outcome.out;
  return outcome.out;
}

TEST(TextView, ShowsValuesByTheirType) {
  for (const char* program : {"text/values", "text/values32"})
    EXPECT_TRUE(has_in_order(
        text_of({}, {fixture(program)}),
        {"point.y=4", "squares[2]=4", "counter: 4 → 5", "corners[1].y: 0 → 4",
         "(&point), axis=120 'x')", "point.x=4", "seventh(a=1, b=2, c=3, d=4, e=5, f=6, g=70)",
         "returns 49", "scale(value=1.5, factor=3)", "returns 4.5", "not taken: 4.5 > 4",
         "is_below(left=4294967295, right=1)", "4294967295 >= 1 (unsigned)", "returns false",
         "halve(value=5)", "returns 2.5",
         "descend(levels=0) called from descend, values.c:21 (depth 31)",
         "strlen(\"ripwalk\") = 7"}))
        << program;
}

TEST(TextView, TellsDoublesFromFloatsByTheArrayOrTheInstruction) {
  const std::string pair = "={2.0999999999958168, 2.0999999999999095}";
  EXPECT_TRUE(has_in_order(text_of({}, {fixture("text/vectors")}),
                           {"xmm0" + pair + " from numbers[1..]", "movupd", "*nameless" + pair}));
}

TEST(TextView, ShowsTheBitsOfAFloatInAGeneralRegister) {
  EXPECT_TRUE(
      has_in_order(text_of({}, {fixture("text/registers")}),
                   {"rax=0x4000000000000000 (2.0) from two", "ecx=0x3f000000 (0.5) from half"}));
}

TEST(TextView, NamesAnX87ResultAsItIsAfterThePop) {
  EXPECT_THAT(text_of({}, {fixture("text/registers")}), HasSubstr("faddp st(2),st st1=2 "));
}

TEST(TextView, LeavesTheSelectorOutOfAFarDestination) {
  EXPECT_TRUE(has_in_order(text_of({}, {fixture("text/registers")}),
                           {"call FWORD PTR", " to narrow", "retf returns to far_call+"}));
}

TEST(TextView, LabelsWhatTheStackPointsTo) {
  const std::string text = text_of({"--stack"}, {fixture("text/values")});
  for (const char* label : {"on_heap (int *) → heap", "in_data (int *) → counter (static data)",
                            "→ point (stack)", "\"ripwalk\" word (char[8])"})
    EXPECT_THAT(text.find(label), Not(std::string::npos)) << label;
}

TEST(TextView, TellsOfCallbacksSignalsThreadsAndChildren) {
  EXPECT_TRUE(has_in_order(
      text_of({"-f"}, {fixture("text/events")}),
      {"(&numbers), 2, 4, order)", "order(a=", "called from qsort", "qsort returns", "gets SIGUSR1",
       "on_signal(number=10) events.c", "seen: 0 → 10", "raise returns 0", "thread 2 starts",
       "work(argument=0x0)", "thread 2 ends", "process 1 forks process 2",
       "process 2 exited with status 3", "write(1, \"done\\n\", 5) = 5"}));
}

TEST(TextView, ShowsACrash) {
  EXPECT_TRUE(
      has_in_order(text_of({}, {fixture("text/events"), "crash"}),
                   {"store(place=0x0)", "SIGSEGV (segmentation fault): nothing is mapped at 0x0",
                    "events.c:13 void store", "mov DWORD PTR [rax],0x2a rax=0x0", "#0",
                    "store+12 events.c:13", "#1", "main+", "events.c:16", "killed by SIGSEGV"}));
}

TEST(TextView, IsTheSameLiveAndFromASavedTrace) {
  const TempFolder folder;
  for (const auto& [scope, view, program] :
       {std::tuple(Words{}, Words{"--stack", "--explain"}, "text/values"),
        std::tuple(Words{"--libs"}, Words{"--syntax", "att"}, "text/containers"),
        std::tuple(Words{}, Words{"--stack"}, "text/values32"),
        std::tuple(Words{"--all"}, Words{}, "text/containers_O2")}) {
    const Words run = Words{"run", "--deterministic", "--max-steps", "20000"} + scope;
    run_ripwalk(run + view + Words{"-o", folder / "live.txt", fixture(program)});
    run_ripwalk(run + Words{"-o", folder / "t.jsonl", fixture(program)});
    const Words live = lines_of(read_file(folder / "live.txt"));
    const Words saved = lines_of(run_ripwalk(Words{"show", folder / "t.jsonl"} + view).out);
    ASSERT_GT(live.size(), 500U) << program;
    const auto [live_line, saved_line] = std::ranges::mismatch(live, saved);
    if (live_line != live.end() && saved_line != saved.end()) {
      EXPECT_EQ(*live_line, *saved_line) << program;
    }
    EXPECT_EQ(live.size(), saved.size()) << program;
  }
}

TEST(TextView, FitsItsTerminal) {
  for (const int columns : {60, 80, 120}) {
    for (const std::string& arguments : {"--stack --explain --backtrace " + fixture("text/values"),
                                         "--libs --max-steps 10000 " + fixture("text/containers"),
                                         "-f " + fixture("text/events")}) {
      const std::string text =
          on_terminal(columns, "NO_COLOR=1 ripwalk run -o - " + arguments + " 2>/dev/null");
      EXPECT_LE(widest_line(text), static_cast<size_t>(columns)) << arguments;
      EXPECT_EQ(text.find('\x1b'), std::string::npos);
    }
  }
}

TEST(TextView, HasColourOnlyOnATerminal) {
  const std::string command =
      "ripwalk run --deterministic --stack -o - " + fixture("text/values") + " 2>/dev/null";
  const std::string coloured = on_terminal(80, command);
  ASSERT_NE(coloured.find("\x1b[36mpush\x1b[0m"), std::string::npos);
  std::string stripped;
  for (size_t i = 0; i < coloured.size(); ++i) {
    if (coloured[i] == '\x1b')
      i = coloured.find('m', i);
    else
      stripped += coloured[i];
  }
  EXPECT_TRUE(has_in_order(squeezed(stripped), {"point.x=3", "red zone", "exited with status 0"}));
  EXPECT_LE(widest_line(stripped), 80U);
  EXPECT_EQ(run_shell(command).out.find('\x1b'), std::string::npos);
}

TEST(TextView, PassesNoEscapeCodesOn) {
  const TempFolder folder;
  const std::string odd = "\x1b[2J\xc2\x9b\xe2\x80\xae\xe2\x80\xac\xff";
  write_file(folder / (odd + ".c"),
             fmt::format("#include <string.h>\nint odd(void) __asm__(\"\\\"f{0}\\\"\");\n"
                         "int odd(void) {{ char s[] = \"{0}\"; return strlen(s); }}\n"
                         "int main(void) {{ odd(); return *(volatile int*)0; }} // {0}\n",
                         odd));
  ASSERT_EQ(
      run({"gcc", "-g", "-w", "-fno-builtin", odd + ".c", "-o", odd}, {.folder = folder.path()})
          .status,
      0);
  const Outcome outcome =
      run_ripwalk({"run", "--stack", "--backtrace", "-o", "-", folder / odd, odd});
  EXPECT_THAT(outcome.out, HasSubstr("\\x1b[2J\\u009b\\u202e"));
  for (const char* code : {"\x1b", "\xc2\x9b", "\xe2\x80\xae", "\xff"}) {
    EXPECT_THAT(outcome.out, Not(HasSubstr(code)));
    EXPECT_THAT(outcome.err, Not(HasSubstr(code)));
  }
}

}  // namespace
}  // namespace ripwalk::testing
