#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <random>
#include <sstream>

#include "tests/end_to_end/values/recording.h"

namespace ripwalk::testing {
namespace {

// By frame and name, the inner of two with one name first. Each is its bytes in hex, "out" if all
// of it is optimised out, or "?" for anything between.
using Locals = std::map<std::pair<int64_t, std::string>, Words>;

constexpr std::string_view list_locals = R"(python
import struct

def bytes_of(value):
    kind = value.type.strip_typedefs()
    if kind.code == gdb.TYPE_CODE_FLT:
        return struct.pack("f" if kind.sizeof == 4 else "d", float(value)).hex()
    if kind.code == gdb.TYPE_CODE_STRUCT:
        return "?"
    return (int(value) % 256 ** kind.sizeof).to_bytes(kind.sizeof, "little").hex()

def describe(symbol, frame):
    try:
        value = symbol.value(frame)
        if value.type.strip_typedefs().code == gdb.TYPE_CODE_STRUCT:
            return "?"
        return "out" if value.is_optimized_out else bytes_of(value)
    except gdb.error:
        return "?"

def list_locals():
    print("stop")
    frame, level = gdb.newest_frame(), 0
    while frame:
        if frame.type() != gdb.INLINE_FRAME:
            block = gdb.block_for_pc(frame.pc() - (level > 0))
            while block and not block.is_static:
                for symbol in block:
                    if symbol.is_variable or symbol.is_argument or symbol.is_constant:
                        print("=", level, symbol.name, describe(symbol, frame))
                block = block.superblock
            level += 1
        frame = frame.older()
end
)";

std::vector<Locals> locals_in_gdb(const SavedTrace& trace, const std::string& program,
                                  const std::vector<size_t>& steps) {
  std::string script = std::string(list_locals) +
                       "set startup-with-shell off\nunset environment\nbreak *main\nrun\ndelete\n";
  for (size_t at = 0; const size_t step : steps)
    script += fmt::format("stepi {}\npython list_locals()\n", step - std::exchange(at, step));
  write_file(trace.folder / "script", script);
  const Outcome gdb = run({"gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-x",
                           trace.folder / "script", program});
  EXPECT_EQ(gdb.status, 0) << gdb.err;

  std::vector<Locals> stops;
  for (const std::string& line : lines_of(gdb.out)) {
    if (line == "stop") stops.emplace_back();
    if (!line.starts_with("= ")) continue;
    std::istringstream words(line.substr(2));
    int64_t frame = 0;
    std::string name, value;
    words >> frame >> name >> value;
    stops.back()[{frame, name}].push_back(value);
  }
  return stops;
}

Locals locals_in(const Json& state, bool is_clang) {
  Locals locals;
  for (const Json& local : state["variables"].items()) {
    std::string value = local["optimised_out"].is_true() ? "out" : local.has("value") ? "" : "?";
    if (local.has("value"))
      for (const uint8_t byte : local["value"].bytes(local["size"].number()))
        value += fmt::format("{:02x}", byte);
    // clang says that a caller keeps it there, and GDB then shows what the callee has put in it.
    const Words scratch = {"eax", "ecx", "edx", "esi", "edi", "rax", "rcx", "rdx", "rsi", "rdi"};
    if (is_clang && local["frame"].number() > 0 && std::ranges::count(scratch, local["reg"].text()))
      value = "clobbered";
    locals[{local["frame"].number(), local["name"].text()}].push_back(value);
  }
  return locals;
}

class OptimisedLocals : public ::testing::TestWithParam<std::string> {};

// The trace knows more arguments than GDB can work out, so "out" there may have a value here.
TEST_P(OptimisedLocals, EqualGdbsAtRandomSteps) {
  const std::string program = fixture("values/optimised_" + GetParam());
  const SavedTrace trace({}, {program});
  std::mt19937 random(16);
  std::vector<size_t> steps;
  while (steps.size() < 80) steps.push_back(1 + random() % (trace.steps.size() - 1));
  std::ranges::sort(steps);
  steps.erase(std::ranges::unique(steps).begin(), steps.end());
  const std::vector<Locals> expected = locals_in_gdb(trace, program, steps);
  ASSERT_EQ(expected.size(), steps.size());

  size_t equal = 0, optimised_out = 0;
  for (size_t i = 0; i < steps.size(); ++i) {
    SCOPED_TRACE(fmt::format("step {} at {}", steps[i], trace.steps[steps[i]]["loc"].text()));
    Locals found =
        locals_in(trace.json("state", {std::to_string(steps[i])}), GetParam() == "clang");
    for (const auto& [key, values] : found)
      EXPECT_TRUE(expected[i].contains(key)) << key.second << " in frame " << key.first;
    for (const auto& [key, values] : expected[i]) {
      ASSERT_EQ(found[key].size(), values.size()) << key.second << " in frame " << key.first;
      for (size_t n = 0; n < values.size(); ++n) {
        optimised_out += values[n] == "out" && found[key][n] == "out";
        if (values[n] == "out" || values[n] == "?" || found[key][n] == "clobbered") continue;
        EXPECT_EQ(found[key][n], values[n]) << key.second << " in frame " << key.first;
        ++equal;
      }
    }
  }
  EXPECT_GT(equal, 200U);
  EXPECT_GT(optimised_out, 20U);
}

INSTANTIATE_TEST_SUITE_P(Compiler, OptimisedLocals,
                         ::testing::Values("gcc", "clang", "32", "dwarf4"),
                         [](const auto& build) { return build.param; });

TEST(OptimisedCode, NamesItsRegistersArgumentsAndResults) {
  for (const std::string compiler : {"gcc", "clang"}) {
    const Recording trace({fixture("values/optimised_" + compiler)}, {"run"});
    EXPECT_THAT(trace.text("show", {}),
                AllOf(HasSubstr("moved(from={x=7, y=14}, by=7)"), HasSubstr("returns {x=14, y="),
                      HasSubstr("weigh(sample={weight=0.5, count=3}, factor=1.5)"),
                      ::testing::ContainsRegex(R"(e[a-z]+ \(sum\))"),
                      ::testing::ContainsRegex(R"(r[a-z0-9]+ \(state\))")))
        << compiler;
  }
}

TEST(OptimisedCode, AnswersAboutVariablesInRegistersAndPieces) {
  const SavedTrace trace({}, {fixture("values/optimised_gcc")});
  const std::string entry = std::to_string(trace.number_of("moved+0x0"));
  EXPECT_THAT(trace.text("why", {entry, "from"}),
              StartsWith("from = {x=7, y=14}, in rdi and rsi,"));
  EXPECT_EQ(trace.json("why", {entry, "from.y"})["value"].hex(), 14U);
  EXPECT_THAT(column(trace.json("why", {entry, "from.y"})["origins"].items(), "name"),
              ElementsAre("seed"));
  EXPECT_THAT(trace.text("why", {entry, "to"}), StartsWith("to is optimised out"));
  EXPECT_EQ(trace.json("state", {entry, "--memory", "by"})["memory"][0]["bytes"].text(),
            "07000000");
  EXPECT_THAT(trace.text("state", {entry}), HasSubstr("to = optimised out"));

  // main keeps it in a register that its callees have saved.
  const std::string inside = std::to_string(trace.number_of("mix+0x0"));
  const Json start = trace.json("why", {inside, "start"});
  EXPECT_EQ(start["value"].hex(), 7U);
  EXPECT_THAT(column(start["origins"].items(), "name"), ElementsAre("seed"));
}

TEST(FortranArrays, HaveTheirOwnBoundsAndOrder) {
  const Recording trace({fixture("values/bounds")}, {"run"});
  EXPECT_THAT(trace.text("show", {}),
              AllOf(HasSubstr("days(1)"), HasSubstr("table(2,1)"), HasSubstr("table(1,3)")));
  for (const auto& [place, value] :
       {std::pair{"days(1)", 12U}, {"days[1]", 12U}, {"table(2,1)", 21U}, {"table(1,3)", 13U}})
    EXPECT_EQ(trace.json("why", {"bounds.f90:8", place})["value"].hex(), value) << place;
}

}  // namespace
}  // namespace ripwalk::testing
