#include "model/call_stack.h"

#include <gtest/gtest.h>

namespace ripwalk {
namespace {

class CallStackTest : public testing::Test {
 protected:
  CallStackTest() { calls.set_home({Address{0x1000}, Address{0x2000}}); }

  void run(const Site& site, uint64_t rsp_after) {
    registers[Register::rsp] = rsp_after;
    calls.follow(site, registers);
  }

  const Site call{.flow = Flow::call};
  const Site ret{.flow = Flow::ret};
  const Site jump{.flow = Flow::indirect_jump};
  Registers registers;
  SuspendedStacks others;
  CallStack calls{others};
};

TEST_F(CallStackTest, LongjmpLeavesEveryCallThatRspPassed) {
  run(call, 0x1f00);
  run(call, 0x1e00);
  run(call, 0x1d00);
  run(jump, 0x1e08);
  EXPECT_EQ(calls.depth(), 1);
}

TEST_F(CallStackTest, TailCallKeepsTheDepth) {
  run(call, 0x1f00);
  run(jump, 0x1f00);
  EXPECT_EQ(calls.depth(), 1);
}

TEST_F(CallStackTest, ReturnAboveTheStartGoesBelowZero) {
  run(ret, 0x1f08);
  EXPECT_EQ(calls.depth(), -1);
}

TEST_F(CallStackTest, HigherSignalStackEndsNoCall) {
  run(call, 0x1f00);
  calls.enter({.cfa = Address{0x9008}});
  run(call, 0x8f00);
  EXPECT_EQ(calls.depth(), 3);
  run(jump, 0x1ef0);
  EXPECT_EQ(calls.depth(), 1);
}

TEST_F(CallStackTest, ALongjmpPastAnAllocaStaysOnItsStack) {
  const StackNumber own = calls.stack();
  run(call, 0x1f08);
  run(call, 0x1408);
  calls.follow_load(Address{0x1408}, Address{0x1e00}, {});
  run(jump, 0x1e00);
  EXPECT_EQ(calls.level(), (CallLevel{own, 1}));
}

TEST_F(CallStackTest, AnAllocaInACoroutineIsNoSwitch) {
  calls.follow_load(Address{0x1f00}, Address{0x9008}, {});
  run(jump, 0x9008);
  const CallLevel entered = calls.level();
  calls.follow_load(Address{0x8ff0}, Address{0x8000}, Address{0x9000});
  run(call, 0x7ff8);
  EXPECT_EQ(calls.level(), (CallLevel{entered.stack, 2}));
}

TEST_F(CallStackTest, AnotherThreadResumesACoroutine) {
  calls.follow_load(Address{0x1f00}, Address{0x9008}, {});
  run(jump, 0x9008);
  run(call, 0x8f08);
  const CallLevel left = calls.level();
  calls.follow_load(Address{0x8f08}, Address{0x1f00}, {});
  CallStack other_thread(others);
  other_thread.set_home({Address{0x3000}, Address{0x4000}});
  other_thread.follow_load(Address{0x3f00}, Address{0x8f08}, {});
  EXPECT_EQ(other_thread.level(), left);
}

TEST_F(CallStackTest, FindsAVariableInACallersFrame) {
  const Function caller{
      .range = {Address{0}, Address{0x40}},
      .variables = {{.name = "x", .type = {.size = 4}, .offset = -20, .live_to = 0x40}}};
  const Site call_in_caller{.flow = Flow::call, .function = &caller};
  run(call, 0x1f00);
  run(call_in_caller, 0x1e00);
  EXPECT_EQ(calls.variable_at(Address{0x1f08 - 18}, ret, registers).variable->name, "x");
  EXPECT_FALSE(calls.variable_at(Address{0x1f08 - 16}, ret, registers));
}

}  // namespace
}  // namespace ripwalk
