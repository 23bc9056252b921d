// Which files an output may replace, and when.
#include <fmt/format.h>

#include "tests/end_to_end/cli/in_folder.h"

namespace ripwalk::testing {
namespace {

struct Replacing : InFolder {
  void SetUp() override { prepare("prog", "ripwalk run -o t.jsonl ./prog 12"); }
};

TEST_F(Replacing, ProgramsAndSourcesAreRefused) {
  const std::pair<std::string, std::string> cases[] = {
      {"copy", "cp prog copy; chmod -x copy"},
      {"lib.a", "ar rc lib.a prog"},
      {"script", "echo '#!/bin/sh' >script"},
      {"bare_script", "echo ls >bare_script; chmod +x bare_script"},
      {"main.c", "echo 'int x;' >main.c"},
      {"start.S", "echo ret >start.S"},
      {"Makefile", "echo all: >Makefile"},
      {"vector", "echo '#pragma once' >vector"},
      {"soft.jsonl", "echo 'int x;' >soft.c; ln -s soft.c soft.jsonl"},
      {"hard.jsonl", "echo 'int x;' >hard.c; ln hard.c hard.jsonl"}};
  for (const auto& [name, make] : cases) {
    ASSERT_EQ(shell(make).status, 0);
    const std::string before = read_file(folder / name);
    expect_refusal(shell("ripwalk run -o " + name + " echo hi"), 125, {"refusing", name});
    for (const char* command : {"show t.jsonl", "state t.jsonl 0", "why t.jsonl end rax",
                                "stats t.jsonl", "diff t.jsonl t.jsonl", "attach 2147483647"})
      expect_refusal(shell(fmt::format("ripwalk {} -o {}", command, name)), 2, {"refusing"});
    EXPECT_EQ(read_file(folder / name), before);
  }
  expect_refusal(shell("cp prog b.stdout; ripwalk diff --keep . --run 'echo 1' 'echo 2'"), 2,
                 {"refusing", "b.stdout"});
}

TEST_F(Replacing, WhatRipwalkWroteIsReplacedUnderAnyName) {
  for (const std::string format : {"text", "jsonl", "html", "perfetto", "tenet", "callgrind"}) {
    const std::string write = "ripwalk show t.jsonl -o out.s --format " + format;
    EXPECT_EQ(shell(fmt::format("{0} && chmod +x out.s && ln -f out.s other && {0}", write)).status,
              0)
        << format;
  }
  EXPECT_EQ(shell("echo old >notes; ripwalk stats t.jsonl -o notes").status, 0);
  EXPECT_EQ(shell("ripwalk run -o /dev/null ./prog 12").status, 0);
}

TEST_F(Replacing, StandardOutputIsAppendedTo) {
  shell("echo first >log; ripwalk run -o /dev/stdout ./prog 12 >>log");
  EXPECT_THAT(read_file(folder / "log"), AllOf(StartsWith("first\n"), HasSubstr("classify")));
}

TEST_F(Replacing, AnOldFileStaysUntilThereIsAStep) {
  shell("(head -n -1 t.jsonl; echo oops; tail -n 1 t.jsonl) >bad.jsonl");
  for (const std::string name : {"old.jsonl", "old.jsonl.zst", "old.txt", "old.html"}) {
    for (const std::string command :
         {"run -o $o --function typo ./prog 12", "run -o $o --function abort ./prog 12",
          "run -o $o --last 9 --from typo ./prog 12", "run -o $o ./missing",
          "attach -o $o 2147483647", "show -o $o bad.jsonl", "show -o $o - <bad.jsonl",
          "show -o $o t.jsonl --function typo", "stats -o $o bad.jsonl",
          "diff -o $o t.jsonl bad.jsonl"}) {
      write_file(folder / name, "precious");
      shell(fmt::format("o={}; ripwalk {}", name, command));
      EXPECT_EQ(read_file(folder / name), "precious") << command << " with " << name;
    }
  }
  EXPECT_THAT(shell("ripwalk run -o old.txt --function abort ./prog 12").err,
              HasSubstr("old.txt stays as it was"));
}

TEST_F(Replacing, WhatCameBeforeTheFirstStepIsWrittenToo) {
  for (const std::string name : {"t.jsonl", "t.jsonl.zst"}) {
    write_file(folder / name, "precious");
    shell("ripwalk run -f --function classify -o " + name + " sh -c 'sleep 0.5; ./prog 12'");
    const Trace trace = Trace::parse(shell("zstdcat -f " + name).out);
    EXPECT_EQ(trace.records.at(0)["type"].text(), "header");
    EXPECT_THAT(trace.steps_in("classify"), Not(IsEmpty()));
  }
}

TEST_F(Replacing, KeptRunsStayUntilThereIsAStep) {
  ASSERT_EQ(shell("ripwalk diff --keep kept --run './prog 12' './prog 8'").status, 1);
  const std::string before = shell("cksum kept/*").out;
  for (const std::string rest : {"--function typo --run './prog 1' './prog 2'",
                                 "--function abort --run './prog 1' './prog 2'",
                                 "--function classify --run './prog 1' echo"}) {
    EXPECT_EQ(shell("ripwalk diff --keep kept " + rest).status, 2) << rest;
    EXPECT_EQ(shell("cksum kept/*").out, before) << rest;
  }
  EXPECT_EQ(shell("ripwalk diff --keep kept --run './prog 13' './prog 13'").status, 0);
  EXPECT_EQ(shell("ripwalk diff kept/?.jsonl.zst && cmp kept/?.stdout").status, 0);
}

}  // namespace
}  // namespace ripwalk::testing
