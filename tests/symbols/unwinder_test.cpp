// Backtraces of real programs, against the calls that they were seen to make.
#include "symbols/unwinder.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <set>

#include "tests/support/fake_memory.h"
#include "tests/support/files.h"
#include "tests/symbols/sample.h"
#include "tests/symbols/stepped_program.h"
#include "x86/instruction.h"

namespace ripwalk::testing {
namespace {

using namespace ::testing;
using namespace symbols;

std::string text_of(const Backtrace& frames) {
  std::string text;
  for (const Frame& frame : frames) text += frame.loc + ' ';
  return text;
}

// Steps a program from main to its end, and keeps the return addresses that it has pushed.
class Witness {
 public:
  explicit Witness(const std::string& name)
      : program(fixture("symbols/" + name)), architecture_(program.executable().architecture()) {
    push_call();
  }

  Backtrace backtrace() {
    return unwinder_.backtrace(program.space(), program.registers(), program, architecture_);
  }

  bool step() {
    const Address rip = program.registers().rip;
    const Address rsp = program.registers().rsp();
    std::array<uint8_t, max_instruction_size> bytes{};
    program.read(rip, bytes);
    const Flow flow = x86::decode(bytes, rip, architecture_).value().flow;
    const SteppedProgram::Stop stop = program.step();
    if (stop == SteppedProgram::Stop::signalled) return true;
    if (stop == SteppedProgram::Stop::entered_handler) {
      calls_.push_back({rip, rsp});
      push_call();
    } else if (flow == Flow::call) {
      push_call();
    } else if (flow == Flow::ret || flow == Flow::indirect_jump || flow == Flow::system_call) {
      while (!calls_.empty() && calls_.back().cfa <= program.registers().rsp()) calls_.pop_back();
    }
    return stop != SteppedProgram::Stop::ended;
  }

  bool confirms(const Backtrace& frames) const {
    if (frames.size() <= calls_.size()) return false;
    for (size_t index = 0; index < calls_.size(); ++index) {
      const SeenCall& call = calls_[calls_.size() - 1 - index];
      if (frames[index + 1].rip != call.return_address || frames[index].cfa != call.cfa)
        return false;
    }
    return true;
  }

  size_t depth() const { return calls_.size(); }

  SteppedProgram program;

 private:
  struct SeenCall {
    Address return_address;
    Address cfa;
  };

  void push_call() {
    const Address rsp = program.registers().rsp();
    calls_.push_back({{*program.read_word(rsp, architecture_)}, rsp + word_size(architecture_)});
  }

  Architecture architecture_;
  Unwinder unwinder_;
  std::vector<SeenCall> calls_;
};

class EveryInstruction : public TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Symbols, EveryInstruction,
                         Values("calls", "calls_O2", "calls_static", "calls_static_stripped",
                                "calls_ibt", "calls_lld", "calls_mold", "calls_musl",
                                "calls_musl_pie", "calls_no_cfi", "calls_no_cfi_O2",
                                "calls_no_cfi_stripped", "calls_debug_frame", "calls_32",
                                "calls_32_fixed", "calls_32_static"));

TEST_P(EveryInstruction, HasTheCallersThatWereSeen) {
  Witness witness(GetParam());
  size_t steps = 0, depth = 0, in_a_row = 0;
  std::vector<std::string> wrong;
  do {
    const Backtrace frames = witness.backtrace();
    if (!witness.confirms(frames)) wrong.push_back(text_of(frames));
    // On its last instructions longjmp has already loaded its destination's registers.
    if (depth > witness.depth() + 2) wrong.resize(wrong.size() - std::min<size_t>(in_a_row, 16));
    in_a_row = witness.confirms(frames) ? 0 : in_a_row + 1;
    depth = witness.depth();
    ++steps;
  } while (witness.step());
  EXPECT_GT(steps, 800);
  EXPECT_THAT(wrong, IsEmpty());
}

TEST(Backtrace, SaysWhatFoundEachFrame) {
  Witness witness("calls");
  std::set<std::string> seen;
  do {
    const Backtrace frames = witness.backtrace();
    const std::string_view function = function_of(frames[0].loc);
    if (!frames[0].src.empty()) {
      EXPECT_EQ(frames[0].via, Via::rbp) << frames[0].loc;
      EXPECT_EQ(frames[1].via, Via::rbp) << frames[0].loc;
      EXPECT_EQ(function_of(frames.back().loc), "_start");
      seen.emplace(function);
    }
    if (function == "on_signal") {
      EXPECT_EQ(frames[2].via, Via::cfi);
    }
    if (function == "finish") {
      EXPECT_EQ(frames[1].src, "calls.c:49");
    }
  } while (witness.step());
  EXPECT_THAT(seen, IsSupersetOf({"compare", "on_signal", "finish"}));
}

// A stack that the test lays out, over the code of a fixture.
class MadeUpStack : public Test {
 protected:
  static constexpr uint64_t top = 0x7000'0000;

  MadeUpStack() {
    space.add(*sample);
    const AddressRange code = sample.function("ends_in_call").range;
    return_address = code.end;
    memory.put_bytes(code.start.value,
                     read_file(sample.path()).substr(code.start.value - Sample::bias, code.size()));
    registers.rip = code.start + 4;
    registers[Register::rsp] = registers[Register::rbp] = top;
  }
  void link(uint64_t frame, uint64_t next) {
    memory.put(frame, next);
    memory.put(frame + 8, return_address.value);
  }
  Backtrace backtrace() {
    return Unwinder().backtrace(space, registers, memory, Architecture::x86_64);
  }

  const Sample sample{"calls"};
  AddressSpace space;
  FakeMemory memory;
  Registers registers;
  Address return_address;
};

TEST_F(MadeUpStack, ACallThroughANullPointerHasItsCallers) {
  link(top, 0);
  memory.put(top - 8, return_address.value);
  registers.rip = {};
  registers[Register::rsp] = top - 8;
  EXPECT_EQ(text_of(backtrace()), " ends_in_call+0x9 ends_in_call+0x9 ");
}

TEST_F(MadeUpStack, ALoopOrGarbageEndsIt) {
  link(top, top);
  EXPECT_THAT(backtrace(), SizeIs(2));
  memory.put(top + 8, uint64_t{0x4141414141414141});
  EXPECT_THAT(backtrace(), SizeIs(1));
}

TEST_F(MadeUpStack, AnOverflowedStackIsCutAtTheLimit) {
  for (uint64_t frame = top; frame < top + 32 * max_frames; frame += 16) link(frame, frame + 16);
  EXPECT_THAT(backtrace(), SizeIs(max_frames));
}

}  // namespace
}  // namespace ripwalk::testing
