// The server as editors and other clients meet it.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <numeric>
#include <random>
#include <regex>

#include "tests/end_to_end/replay/replay.h"
#include "tests/support/json.h"

namespace ripwalk::testing {
namespace {

using namespace ::testing;

std::string packet(const std::string& body) {
  return fmt::format("${}#{:02x}", body,
                     static_cast<uint8_t>(std::accumulate(body.begin(), body.end(), 0U)));
}

class Protocol : public ReplayTest {
 protected:
  Outcome talk(const std::string& input) const {
    return run_ripwalk({"replay", "--stdio", trace_}, {.input = input});
  }
  static Words replies_in(const std::string& output) { return matches(output, R"(\$([^#]*)#)"); }
};

TEST_F(Protocol, AMalformedPacketGetsAnErrorAndTheServerGoesOn) {
  record({fixture("replay/lines")});
  std::string input = "noise$?#00";
  const Words bad = {"m",
                     "mzz,1",
                     "m10,",
                     "p999",
                     "Hx1",
                     "Hg99",
                     "Z0,1",
                     "Z0,1,1;X9,22",
                     "vCont",
                     "vCont;q",
                     "vCont;s:63",
                     "qXfer:threads:read::x",
                     "qRcmd,6",
                     "qGetTLSAddr:1",
                     "QPassSignals:;;",
                     std::string(100'000, 'm')};
  for (const std::string& body : bad) input += packet(body);
  const Outcome outcome = talk(input + packet("") + packet("qUnheardOf") + "$cut" + packet("qC"));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_TRUE(outcome.out.starts_with("-"));
  EXPECT_EQ(replies_in(outcome.out), Words(bad.size(), "E01") + (Words{"", "", "QC1"}));
}

TEST_F(Protocol, RandomPacketsAreEachAnswered) {
  record({fixture("replay/events"), "abort"});
  cut_into_chunks(5000);
  const Words starts = {"m",
                        "p",
                        "g",
                        "Hg",
                        "Hc",
                        "T",
                        "Z0,",
                        "Z2,",
                        "Z4,",
                        "z2,",
                        "s",
                        "bs",
                        "bc",
                        "c",
                        "vCont;r",
                        "vCont;s:",
                        "qGetTLSAddr:",
                        "qXfer:auxv:read::",
                        "Z1,7ffff7fe4b20,1;X3,",
                        "?"};
  const Words parts = {"0",
                       "1",
                       "2",
                       "3",
                       "-1",
                       ",",
                       ",",
                       ",",
                       ":",
                       ";c",
                       "7fffffffe000",
                       "ffffffffffffffff",
                       "555555558000",
                       "221727",
                       "260000"};
  std::mt19937_64 random(1);
  std::string input;
  constexpr size_t count = 3000;
  for (size_t i = 0; i < count; ++i) {
    std::string body = starts[random() % starts.size()];
    for (size_t left = random() % 5; left > 0; --left) body += parts[random() % parts.size()];
    input += packet(body);
  }
  const Outcome outcome = talk(input);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(std::ranges::count(outcome.out, '$'), count);
}

TEST_F(Protocol, CtrlCInterruptsALongSearch) {
  record({fixture("replay/corrupt")}, {"--all", "--max-steps", "30000000"});
  // The condition is never true, and the breakpoint lies in the loop.
  const std::string rip = matches(gdb({"goto 20000000", "p/x $pc"}), R"(\$1 = 0x(\w+))").at(0);
  const Process server({ripwalk_path(), "replay", "--stdio", trace_}, {.piped_input = true});
  server.send(packet("Z0," + rip + ",1;X3,220027") + packet("c"));
  server.wait_for_out("$OK#9a+");
  server.send("\x03");
  server.wait_for_out("$T02");
  server.send(packet("bs"));
  server.wait_for_out("$T05");
}

// It sends what VS Code's C++ extension does for the launch.json of the manual.
TEST_F(Protocol, TheManualsLaunchJsonWorksThroughGdbMi) {
  const std::string page = read_file(source_path("docs/replay.md"));
  const size_t start = page.find("```json\n") + 8;
  const Json launch =
      Json::parse(page.substr(start, page.find("```", start) - start))["configurations"][0];
  std::filesystem::copy(fixture("walkthroughs/orders"), folder_.path());
  record({folder_ / "orders"}, {"--all"}, "orders.rip");
  const auto expanded = [&](const Json& value) {
    return std::regex_replace(value.text(), std::regex(R"(\$\{workspaceFolder\})"), folder_.path());
  };
  std::string input;
  for (size_t i = 0; i < launch["setupCommands"].size(); ++i)
    input += launch["setupCommands"][i]["text"].text() + '\n';
  input += fmt::format("-environment-cd {}\n-file-exec-and-symbols {}\n-target-select remote {}\n",
                       expanded(launch["cwd"]), expanded(launch["program"]),
                       expanded(launch["miDebuggerServerAddress"]));
  input +=
      "-break-insert cancel\n-exec-continue\n-exec-continue\n-stack-list-frames\n-exec-continue "
      "--reverse\n-exec-next\n-interpreter-exec console reverse-next\n-data-evaluate-expression "
      "best->price\n-interpreter-exec console \"monitor when\"\n-gdb-exit\n";
  const Outcome outcome = run_shell("gdb -nx -quiet --interpreter=mi", {.input = input});
  expect_in_order(outcome.out,
                  {"^connected", R"(reason="breakpoint-hit")", R"(signal-name="SIGSEGV")",
                   R"(func="main")", R"(reason="breakpoint-hit")", R"(reason="end-stepping-range")",
                   R"(^done,value="1008")", "Step "});
  EXPECT_THAT(outcome.out, Not(HasSubstr("^error")));
}

}  // namespace
}  // namespace ripwalk::testing
