// Each failure gets one line that names its cause, and the documented exit status.
#include <elf.h>

#include <filesystem>
#include <random>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

const std::string scopes = fixture("run/scopes");

struct BadInput : ::testing::Test {
  std::string executable(std::string_view content) const {
    write_file(folder / "program", content);
    std::filesystem::permissions(folder / "program", std::filesystem::perms::owner_all);
    return folder / "program";
  }

  TempFolder folder;
};

TEST_F(BadInput, NoSuchProgram) {
  expect_refusal(run_ripwalk({"run", folder / "missing"}), 127, {"missing"});
  expect_refusal(run_ripwalk({"run", "no-such-program"}), 127, {"no-such-program", "PATH"});
}

TEST_F(BadInput, NotExecutable) {
  write_file(folder / "plain", read_file(scopes));
  expect_refusal(run_ripwalk({"run", folder / "plain"}), 126, {"chmod"});
  expect_refusal(run_ripwalk({"run", folder.path()}), 126, {folder.path()});
  expect_refusal(run_ripwalk({"run", executable("\x01\x02 no program")}), 126, {"program"});
}

TEST_F(BadInput, AMissingInterpreter) {
  const Outcome outcome = run_ripwalk({"run", executable("#!/no/such/shell\n")});
  EXPECT_THAT(outcome.status, ::testing::AnyOf(126, 127));
  EXPECT_THAT(outcome.err, HasSubstr("interpreter"));
}

TEST_F(BadInput, AnotherArchitecture) {
  std::string program = read_file(scopes);
  program[offsetof(Elf64_Ehdr, e_machine)] = EM_IA_64;  // for which no emulator is registered
  expect_refusal(run_ripwalk({"run", executable(program)}), 126, {"x86"});
}

TEST_F(BadInput, PtraceIsForbidden) {
  const Outcome outcome = run_ripwalk_without_ptrace({"run", scopes});
  expect_refusal(outcome, 125, {"ptrace", "container"});
  EXPECT_EQ(outcome.out, "");
}

TEST_F(BadInput, AnUnknownPlace) {
  expect_refusal(trace({"--function", "add_sqare"}, {scopes}), 125, {"add_sqare", "add_square"});
  expect_refusal(trace({"--from", "nowhere.c:1"}, {scopes}), 125, {"nowhere.c"});
}

TEST_F(BadInput, WrongOptions) {
  expect_refusal(run_ripwalk({"run"}), 125, {"--help"});
  expect_refusal(run_ripwalk({"run", "--max-steps", "-1", scopes}), 125, {"--max-steps"});
  expect_refusal(run_ripwalk({"run", "--engine", "warp", scopes}), 125, {"warp", "burst"});
  expect_refusal(run_ripwalk({"run", "--no-such-option", scopes}), 125, {"--no-such-option"});
}

TEST_F(BadInput, AnOutputThatCannotBeUsedStopsTheProgramFromStarting) {
  const std::string program = executable(read_file(scopes));
  for (const std::string& output : {folder / "no/folder.jsonl", folder.path(), program}) {
    const Outcome outcome = run_ripwalk({"run", "-o", output, program});
    expect_refusal(outcome, 125, {output});
    EXPECT_EQ(outcome.out, "");
  }
  EXPECT_EQ(read_file(program), read_file(scopes));
}

TEST_F(BadInput, AFullDeviceEndsTheTraceButNotTheProgram) {
  const Outcome outcome =
      run_ripwalk({"run", "--libs", "--format", "jsonl", "-o", "/dev/full", scopes});
  expect_refusal(outcome, 125, {"space"});
  EXPECT_EQ(outcome.out, "18\n");
}

TEST_F(BadInput, WhatFitsOnASmallDiskStaysReadable) {
  const std::string mount = "mount -t tmpfs -o size=1m none .; cd $PWD; ";
  const auto on_small_disk = [&](const std::string& line) {
    return run({"unshare", "-rm", "sh", "-ec", mount + line}, {.folder = folder.path()});
  };
  if (on_small_disk("true").status != 0) GTEST_SKIP() << "no mount namespaces";
  const Outcome outcome =
      on_small_disk(ripwalk_path() + " run --all -o t.jsonl " + scopes + " >&2 || cat t.jsonl");
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("disk"), HasSubstr("18\n")));
  EXPECT_EQ(Trace::parse(outcome.out).records.at(0)["type"].text(), "header");
}

TEST_F(BadInput, AFileSizeLimitEndsTheTraceButNotTheProgram) {
  const Outcome outcome =
      run_shell("ulimit -f 100; ripwalk run --all -o t.jsonl " + scopes, {.folder = folder.path()});
  expect_refusal(outcome, 125, {"t.jsonl"});
  EXPECT_EQ(outcome.out, "18\n");
}

TEST_F(BadInput, AClosedPipeEndsTheTraceButNotTheProgram) {
  const Outcome outcome = run_shell("{ ripwalk run --all --format jsonl -o /dev/fd/3 " + scopes +
                                    " 3>&1 >&4 | head -n 1 >/dev/null; } 4>&1");
  expect_refusal(outcome, 125, {"pipe"});
  EXPECT_EQ(outcome.out, "18\n");
}

TEST_F(BadInput, DamagedSectionsCostNamesButNotTheTrace) {
  const std::string whole = read_file(fixture("walkthroughs/call"));
  // The loader needs nothing from here on: debug information, symbols and section headers.
  const size_t unloaded = whole.find("GCC: (");
  std::mt19937 random(1);
  for (int round = 0; round < 12; ++round) {
    std::string damaged = whole;
    for (int i = 0; i < 1 << round; ++i)
      damaged[unloaded + random() % (whole.size() - unloaded)] = static_cast<char>(random());
    const TracedRun run = trace({"--backtrace"}, {executable(damaged)});
    EXPECT_EQ(run.status, 0) << "round " << round << ": " << run.err;
    EXPECT_THAT(column(run.steps, "rip"), Contains("0x401115")) << "round " << round;
  }
}

}  // namespace
}  // namespace ripwalk::testing
