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
  CallStack calls;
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
