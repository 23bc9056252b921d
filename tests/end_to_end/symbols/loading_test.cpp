// Programs that the kernel didn't map, or that have replaced its mappings.
#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

const std::string loader = "/lib64/ld-linux-x86-64.so.2";

// Takes a command that runs moved_text.c, and gives the trace of one call of `work`.
Trace attach_to_work(const Words& command) {
  Process target(command, {.piped_input = true});
  target.wait_for_err("ready");
  const TempFolder folder;
  const Process ripwalk({ripwalk_path(), "attach", "--function", "work", "-o", folder / "t.jsonl",
                         std::to_string(target.pid())});
  ripwalk.wait_until("the trace begins", [&] {
    return file_exists(folder / "t.jsonl") && !read_file(folder / "t.jsonl").empty();
  });
  target.send("a");
  target.close_input();
  EXPECT_EQ(ripwalk.wait().status, 0) << ripwalk.err();
  return Trace::read(folder / "t.jsonl");
}

void expect_work_called_by_main(const Trace& trace) {
  EXPECT_THAT(trace.step_at("work+0x0")["src"].text(), StartsWith("moved_text.c:"));
  EXPECT_THAT(functions_in(trace.of_type("state").at(0)["backtrace"].items()), Contains("main"));
}

TEST(MovedText, KeepsItsNames) {
  for (const std::string name : {"symbols/moved_text", "symbols/moved_headers"}) {
    for (const Words& command : {Words{fixture(name)}, Words{fixture(name), "all"}}) {
      SCOPED_TRACE(name + ' ' + command.back());
      expect_work_called_by_main(attach_to_work(command));
      expect_work_called_by_main(trace({"--function", "work"}, command, {.input = "a"}));
    }
  }
}

struct StartedByLoader : EngineTest {};
INSTANTIATE_FOR_EACH_ENGINE(StartedByLoader);

TEST_P(StartedByLoader, AProgramIsTracedLikeAnyOther) {
  for (const auto& [name, its_loader] : {std::pair{"imports", loader},
                                         {"imports_fixed", loader},
                                         {"imports_32", "/lib/ld-linux.so.2"},
                                         {"imports_musl", "/lib/ld-musl-x86_64.so.1"}}) {
    const std::string program = fixture(std::string("symbols/") + name);
    for (const Words& options : {Words{}, Words{"--function", "doubled"}}) {
      const TracedRun direct = traced(options, {program});
      const TracedRun loaded = traced(options, {its_loader, program});
      ASSERT_THAT(direct.steps, Not(IsEmpty()));
      for (const char* const field : {"loc", "src"})
        EXPECT_EQ(column(loaded.steps, field), column(direct.steps, field)) << name;
    }
  }
}

TEST(LoadersOptions, AreNotTakenForTheProgram) {
  const std::string program = fixture("symbols/imports");
  const Json direct = trace({}, {program}).records.at(0);
  const Json loaded =
      trace({}, {loader, "--inhibit-cache", "--argv0", fixture("symbols/calls"), program})
          .records.at(0);
  for (const char* const field : {"program", "build_id"})
    EXPECT_EQ(loaded[field].text(), direct[field].text());
}

// Here only the mappings beside the copy lead to its file.
TEST(MovedText, KeepsItsNamesInAProgramThatTheLoaderStarted) {
  for (const std::string name : {"symbols/moved_text", "symbols/moved_headers"})
    expect_work_called_by_main(attach_to_work({loader, fixture(name)}));
}

}  // namespace
}  // namespace ripwalk::testing
