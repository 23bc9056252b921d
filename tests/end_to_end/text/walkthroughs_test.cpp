// The text of the tutorial's programs.
#include "tests/end_to_end/text/text.h"

namespace ripwalk::testing {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(Walkthrough, ACall) {
  EXPECT_TRUE(has_in_order(
      text_of({}, {fixture("walkthroughs/call")}),
      {"main.cpp:4 return return_zero();", "2 +4 e8 ec ff ff ff call return_zero() rsp=",
       "[rsp]=0x40111a return address", "return_zero() called from main, main.cpp:4", "saved rbp",
       "5 +4 b8 00 00 00 00 mov eax,0x0 eax=0", "ret returns 0 to main+9",
       "11 steps; the program exited with status 0"}));
}

TEST(Walkthrough, ACallTakenApart) {
  EXPECT_TRUE(
      has_in_order(text_of({"--explain"}, {fixture("walkthroughs/call")}),
                   {"Pushes the return address 0x40111a", "0x401115 rip the instruction address",
                    "e8 11101000 opcode call", "ec ff ff ff displacement -0x14, little-endian",
                    "0x40111a - 0x14 = 0x401106, the branch target"}));
}

TEST(Walkthrough, ABacktraceAtEachInstructionOfTheCallee) {
  EXPECT_TRUE(has_in_order(
      text_of({"--backtrace"}, {fixture("walkthroughs/call")}),
      {"return_zero() ← main+9", "return_zero()+1 ← main+9", "return_zero()+4 ← main+9",
       "return_zero()+9 ← main+9", "return_zero()+10 ← main+9"}));
}

TEST(Walkthrough, LocalsInTheRedZone) {
  const std::string text = text_of({"--stack"}, {fixture("walkthroughs/locals")});
  EXPECT_TRUE(has_in_order(
      text, {"compute(x=4)", "mov DWORD PTR [rbp-0x14],edi x=4", "mov DWORD PTR [rbp-0x8],eax b=10",
             "rbp rsp →", "red zone", "rbp-0x4 5 a (int)", "rbp-0x8 * 10 b (int)",
             "rbp-0x14 4 x (int)", "returns 15"}));
}

TEST(Walkthrough, TheStackAfterEachChange) {
  EXPECT_TRUE(has_in_order(
      text_of({"--stack"}, {fixture("walkthroughs/stack")}),
      {"return address", "(code)", "rbp-0x4 * 5 x", "x: 5 → 6", "rbp-0x4 * 6 x", "eax=6 from x",
       "eax: 6 → 5", "rbp-0x8 * 5 y", "eax=6 from x", "eax: 6 → 13", "rbp-0x8 * 13 y", "eax=0"}));
}

TEST(Walkthrough, A32BitProgram) {
  const std::string text = text_of({"--stack"}, {fixture("walkthroughs/five32")});
  EXPECT_TRUE(has_in_order(text, {"push ebp esp=", "mov ebp,esp ebp=", "ebp+0x4", "ebp esp →",
                                  "mov eax,0x5 eax=5", "pop ebp", "returns 5", "status 5"}));
  for (const char* wide : {"rsp", "rbp", "rax"}) EXPECT_THAT(text, Not(HasSubstr(wide)));
}

TEST(Walkthrough, WhyABranchWentAsItDid) {
  const auto text_for = [](const char* value) {
    return text_of({"--function", "classify"}, {fixture("walkthroughs/decision"), value});
  };
  EXPECT_TRUE(has_in_order(text_for("12"), {"classify(value=12)", "12 vs 10: ZF=0 SF=0 OF=0",
                                            "jle classify+21 not taken: 12 > 10 (signed)",
                                            "eax: 12 → 14", "returns 14"}));
  EXPECT_TRUE(has_in_order(text_for("10"), {"ZF=1", "21 taken: 10 <= 10 (signed)", "returns 8"}));
  EXPECT_TRUE(
      has_in_order(text_for("8"), {"SF=1 OF=0", "21 taken: 8 <= 10 (signed)", "returns 6"}));
}

TEST(Walkthrough, AnAdditionInBits) {
  EXPECT_TRUE(has_in_order(text_of({"--explain"}, {fixture("walkthroughs/decision"), "12"}),
                           {"83 c0 02 add eax,0x2", "Writing eax clears the top half of rax",
                            "83 10000011 opcode", "c0 11 000 000 ModRM",
                            "02 00000010 immediate the constant 2", "printf(\"%d\\n\", 14) = 3"}));
}

TEST(Walkthrough, CppInAttSyntax) {
  EXPECT_TRUE(has_in_order(text_of({"--syntax", "att"}, {fixture("walkthroughs/sum")}),
                           {"movl $0x5,-0x8(%rbp) a=5", "call std::ostream::operator<<(int)@plt",
                            "std::ostream::operator<<(&std::cout, 15)", "instructions folded"}));
}

}  // namespace
}  // namespace ripwalk::testing
