// Compares a trace with what gdb sees when it steps through the same code.
#include <map>
#include <sstream>

#include "tests/support/expectations.h"

namespace ripwalk::testing {
namespace {

using RegisterFile = std::map<std::string, uint64_t>;

const Words compared = {"rip", "rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp",    "rsp",  "r8",
                        "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rflags", "mxcsr"};

std::string gdb_script() {
  std::string format;
  std::string values;
  for (const std::string& name : compared) {
    format += " %lx";
    values += ", $" + (name == "rflags" ? "eflags" : name);
  }
  return "set startup-with-shell off\nunset environment\nset suppress-cli-notifications on\n"
         "break *work\nrun\ndelete\nset $top = $rsp\n"
         "while $rsp <= $top\nprintf \"regs" +
         format + "\\n\"" + values + "\nstepi\nend\n";
}

// The registers before each instruction of work().
std::vector<RegisterFile> states_from_gdb(const std::string& program) {
  const TempFolder folder;
  write_file(folder / "script", gdb_script());
  const Outcome gdb = run({"gdb", "-nx", "-batch", "-readnever", "-iex",
                           "set debuginfod enabled off", "-x", folder / "script", program},
                          {.timeout = 280});
  EXPECT_EQ(gdb.status, 0) << gdb.err;
  std::vector<RegisterFile> states;
  for (const std::string& line : lines_of(gdb.out)) {
    if (!line.starts_with("regs ")) continue;
    std::istringstream values(line.substr(5));
    RegisterFile state;
    for (const std::string& name : compared) values >> std::hex >> state[name];
    state["rflags"] &= ~0x10100ULL;  // the debugger's own trap and resume flags
    // gdb stops at each iteration of a rep.
    if (states.empty() || states.back()["rip"] != state["rip"]) states.push_back(state);
  }
  return states;
}

void update(const Json& regs, RegisterFile& state) {
  for (const std::string& name : compared)
    if (regs.has(name)) state[name] = regs[name].hex();
}

TEST(Gdb, SeesTheSameRegistersAtEveryInstructionOfLibraryCode) {
  const std::string program = fixture("run/library_work");
  const std::vector<RegisterFile> expected = states_from_gdb(program);
  ASSERT_GE(expected.size(), 10000U);
  for (const char* engine : {"step", "burst"}) {
    const TracedRun run = trace({"--engine", engine, "--function", "work", "--libs"}, {program},
                                {.environment = Words{}});
    ASSERT_EQ(run.steps.size(), expected.size()) << engine << ": " << run.err;
    RegisterFile state;
    update(run.of_type("state").at(0)["regs"], state);
    for (size_t i = 0; i < expected.size(); ++i) {
      state["rip"] = run.steps[i]["rip"].hex();
      ASSERT_EQ(state, expected[i]) << engine << ", after " << run.steps[i - (i > 0)];
      update(run.steps[i]["regs"], state);
    }
  }
}

}  // namespace
}  // namespace ripwalk::testing
