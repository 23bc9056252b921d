#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <random>
#include <sstream>

#include "tests/end_to_end/query/saved_trace.h"

namespace ripwalk::testing {
namespace {

const Words compared = {"rip", "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "rsp",
                        "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rflags"};

// Registers by name, and the stack's bytes by address.
using Values = std::map<std::string, uint64_t>;

std::string gdb_script(const Trace& trace, const std::vector<size_t>& chosen) {
  std::string script = "set startup-with-shell off\nunset environment\nbreak *main\nrun\ndelete\n";
  size_t at = 0;
  for (const size_t step : chosen) {
    const Json rip = trace.steps[step]["rip"];
    const auto passes = std::count_if(&trace.steps[at + 1], &trace.steps[step],
                                      [&](const Json& other) { return other["rip"] == rip; });
    script +=
        fmt::format("tbreak *{}\nignore $bpnum {}\ncontinue\necho stop\\n\n", rip.text(), passes);
    for (const std::string& name : compared)
      script += fmt::format("printf \"= {} %lx\\n\", ${}\n", name,
                            name == "rflags" ? "eflags & ~0x10100" : name);
    script +=
        "set $slot = (long*)$rsp - 16\nwhile $slot < (long*)$rsp + 64\nprintf \"= %#lx %lx\\n\", "
        "$slot, *$slot\nset $slot = $slot + 1\nend\n";
    at = step;
  }
  return script;
}

std::vector<Values> ask_gdb(const std::string& script, const std::string& program) {
  const Outcome gdb = run({"gdb", "-nx", "-batch", "-readnever", "-iex",
                           "set debuginfod enabled off", "-x", script, program});
  EXPECT_EQ(gdb.status, 0) << gdb.err;
  std::vector<Values> stops;
  for (const std::string& line : lines_of(gdb.out)) {
    if (line == "stop") stops.emplace_back();
    if (!line.starts_with("= ")) continue;
    std::istringstream words(line.substr(2));
    std::string name;
    words >> name;
    uint64_t value = 0;
    words >> std::hex >> value;
    if (!name.starts_with("0x"))
      stops.back()[name] = value;
    else
      for (int i = 0; i < 8; ++i)
        stops.back()[fmt::format("{:#x}", std::stoull(name, nullptr, 16) + i)] =
            value >> 8 * i & 0xff;
  }
  return stops;
}

Values values_in(const Json& state) {
  Values values;
  for (const std::string& name : compared) values[name] = state["regs"][name].hex();
  for (const Json& slot : state["stack"].items()) {
    if (!slot.has("value")) continue;
    uint64_t address = slot["addr"].hex();
    for (const uint8_t byte : slot["value"].bytes(slot["size"].number()))
      values[fmt::format("{:#x}", address++)] = byte;
  }
  return values;
}

// A byte is judged by its whole word, since one of a random word often agrees by chance.
bool is_steady(const std::string& place, const Values& first, const Values& second) {
  if (!place.starts_with("0x")) return first.at(place) == second.at(place);
  const uint64_t word = std::stoull(place, nullptr, 16) & ~uint64_t{7};
  for (uint64_t address = word; address < word + 8; ++address) {
    const std::string byte = fmt::format("{:#x}", address);
    if (first.at(byte) != second.at(byte)) return false;
  }
  return true;
}

TEST(State, EqualsGdbsAtRandomSteps) {
  for (const char* name : {"query/profile", "query/profile_O2"}) {
    const SavedTrace trace({}, {fixture(name)});
    std::mt19937 random(6);
    std::vector<size_t> chosen = {trace.steps.size() - 1};
    for (int i = 0; i < 25; ++i) chosen.push_back(1 + random() % (trace.steps.size() - 1));
    std::ranges::sort(chosen);
    chosen.erase(std::ranges::unique(chosen).begin(), chosen.end());
    write_file(trace.folder / "script", gdb_script(trace, chosen));
    // What differs between two runs, such as a mangled pointer, has no right value.
    const std::vector<Values> first = ask_gdb(trace.folder / "script", fixture(name));
    const std::vector<Values> second = ask_gdb(trace.folder / "script", fixture(name));
    ASSERT_EQ(first.size(), chosen.size());

    size_t checked = 0;
    for (size_t i = 0; i < chosen.size(); ++i) {
      for (const auto& [place, value] :
           values_in(trace.json("state", {std::to_string(chosen[i])}))) {
        if (!first[i].contains(place) || !is_steady(place, first[i], second[i])) continue;
        ASSERT_EQ(value, first[i].at(place)) << name << ": " << place << " at step " << chosen[i];
        ++checked;
      }
    }
    EXPECT_GT(checked, chosen.size() * (compared.size() + 200)) << name;
  }
}

TEST(State, HasTheBacktraceThatTheUnwinderFinds) {
  const SavedTrace trace({"--backtrace", "--function", "fib"}, {fixture("query/profile")});
  for (size_t step = 0; step < trace.steps.size(); step += 199) {
    const Json state = trace.json("state", {std::to_string(step)});
    for (const char* field : {"rip", "loc", "src"})
      EXPECT_EQ(column(state["backtrace"].items(), field),
                column(trace.steps[step]["backtrace"].items(), field));
  }
}

TEST(State, DrawsLocalsInTheRedZone) {
  const SavedTrace trace({}, {fixture("walkthroughs/locals")});
  const auto leaves = [](const Json& step) { return step["asm"].text() == "pop rbp"; };
  const size_t step = std::ranges::find_if(trace.steps, leaves) - trace.steps.begin();
  EXPECT_THAT(trace.text("state", {std::to_string(step)}),
              AllOf(HasSubstr("red zone"), HasSubstr("saved rbp"), HasSubstr("return"),
                    ::testing::ContainsRegex(" 4 │ +x "), ::testing::ContainsRegex(" 10 │ +b ")));
}

TEST(State, KnowsMemoryOnlyWhileNothingUnseenCanHaveChangedIt) {
  const SavedTrace trace({}, {fixture("query/origins"), "library_write"});
  const auto text_at = [&](size_t step) {
    return trace.json("state", {std::to_string(step), "--memory", "text"})["memory"][0]["bytes"]
        .text();
  };
  const size_t probe = trace.number_of("probe+0x0");
  EXPECT_THAT(text_at(trace.number_of("library_write+0x8")), Not(StartsWith("??62")));
  EXPECT_THAT(text_at(probe), StartsWith("61626300????"));  // strcpy wrote four bytes
}

TEST(State, AtTheEndIsThatOfTheCrash) {
  const SavedTrace trace({}, {fixture("query/null")});
  const Json state = trace.json("state", {"end"});
  EXPECT_EQ(state, trace.json("state", {std::to_string(trace.steps.size())}));
  EXPECT_EQ(state["regs"]["rip"], trace.of_type("signal").at(0)["rip"]);
  EXPECT_EQ(state["regs"]["rax"].hex(), 0U);
  EXPECT_EQ(function_in(state["backtrace"][0]), "second_value");
  EXPECT_EQ(function_in(state["backtrace"][1]), "main");
  EXPECT_THAT(column(state["stack"].items(), "var"), IsSupersetOf({"second", "busy"}));
}

TEST(State, DrawsACrashedFoldedCallAsTheFunctionThatWasCalled) {
  const SavedTrace trace({}, {fixture("query/null"), "parse"});
  ASSERT_NE(function_in(trace.of_type("signal").at(0)), "atoi");
  EXPECT_THAT(trace.text("state", {"end"}), ::testing::HasSubstr("┤ atoi\n"));
}

TEST(State, AtTheEndIsNotThatOfACrashOutOfScope) {
  const SavedTrace trace({"--function", "detach"}, {fixture("query/null")});
  EXPECT_EQ(function_in(trace.json("state", {"end"})["backtrace"][0]), "main");
}

TEST(State, HasNoFrameThatALongjmpHasEnded) {
  const SavedTrace trace({}, {fixture("query/jump32")});
  const auto landed = std::ranges::find_if(trace.steps, [](const Json& step) {
    return step["src"].text().ends_with(line_marked("jump.c", "landed"));
  });
  ASSERT_NE(landed, trace.steps.end());
  const Json frames =
      trace.json("state", {std::to_string(landed - trace.steps.begin())})["backtrace"];
  EXPECT_EQ(function_in(frames[0]), "main");
  EXPECT_NE(function_in(frames[1]), "main");
}

TEST(State, SaysWhatWouldBeValid) {
  const SavedTrace trace({}, {fixture("walkthroughs/call")});
  expect_refusal(trace.ask("state", {"12"}), 2, {"0 to 11", "end"});
  expect_refusal(trace.ask("state", {"3", "--memory", "nothing"}), 2, {"nothing", "0x"});
  expect_refusal(trace.ask("state", {"3", "--memory", "0x1234"}), 2, {"0x1234", "such as 0x"});
  expect_refusal(trace.ask("state", {"3", "--memory", "0x1000+0xffffffffff"}), 2, {"1 MiB"});
}

}  // namespace
}  // namespace ripwalk::testing
