// Signals reach the program, and its crashes are reported.
#include <csignal>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

struct Crash : EngineTest {
  static Json fatal_signal(const std::string& how, int number, const Words& options = {}) {
    const TracedRun run = traced(options, {fixture("run/crash"), how});
    EXPECT_EQ(run.status, 128 + number) << run.err;
    const Json signal = run.of_type("signal").at(0);
    EXPECT_EQ(signal["number"].number(), number);
    EXPECT_EQ(run.end()["signal"], signal["name"]);
    // An instruction that faults has no record.
    EXPECT_NE(run.steps.back()["rip"], signal["rip"]);
    return signal;
  }

  static Words callers(const Json& signal) { return functions_in(signal["backtrace"].items()); }
};

TEST_P(Crash, ShowsTheInstructionTheAddressAndABacktrace) {
  const Json signal = fatal_signal("store", SIGSEGV);
  EXPECT_EQ(signal["asm"].text(), "mov DWORD PTR [rax],0x1");
  EXPECT_EQ(signal["addr"].text(), "0x10");
  EXPECT_THAT(callers(signal), IsSupersetOf({"store", "die", "main"}));
}

TEST_P(Crash, IsReportedOutOfScope) {
  EXPECT_THAT(callers(fatal_signal("store", SIGSEGV, {"--function", "harmless"})), Contains("die"));
}

TEST_P(Crash, InAFoldedCall) {
  EXPECT_THAT(callers(fatal_signal("library", SIGSEGV)), Contains("die"));
  EXPECT_THAT(callers(fatal_signal("abort", SIGABRT)), IsSupersetOf({"abort", "die", "main"}));
}

TEST_P(Crash, AtAnAddressWithoutCode) {
  const Json signal = fatal_signal("jump", SIGSEGV);
  EXPECT_EQ(signal["rip"].text(), "0x10");
  EXPECT_EQ(callers(signal).at(1), "die");
}

TEST_P(Crash, ByOtherFaults) {
  EXPECT_THAT(fatal_signal("divide", SIGFPE)["asm"].text(), StartsWith("idiv"));
  EXPECT_EQ(fatal_signal("illegal", SIGILL)["asm"].text(), "ud2");
  EXPECT_EQ(callers(fatal_signal("overflow", SIGSEGV)).at(2), "overflow");
}

TEST_P(Crash, InAnotherThread) {
  const Json signal = fatal_signal("thread", SIGSEGV);
  EXPECT_EQ(signal["thread"].number(), 2);
  EXPECT_EQ(callers(signal).at(0), "store");
}

TEST_P(Crash, BySigkillStillEndsTheTrace) {
  const TracedRun run = traced({}, {fixture("run/crash"), "kill"});
  EXPECT_EQ(run.status, 128 + SIGKILL);
  EXPECT_EQ(run.end()["signal"].text(), "SIGKILL");
}

TEST_P(Crash, EndsWhatLastKeeps) {
  const TracedRun run = traced({"--last", "3"}, {fixture("run/crash"), "store"});
  EXPECT_THAT(functions_in(run.steps), ElementsAre("store", "store", "store"));
  EXPECT_EQ(run.of_type("signal").size(), 1U);
}

INSTANTIATE_FOR_EACH_ENGINE(Crash);

}  // namespace
}  // namespace ripwalk::testing
