#include "output/teaching/explanation.h"

#include <gmock/gmock.h>

#include "output/teaching/encoding_text.h"
#include "tests/x86/samples.h"
#include "x86/encoding.h"
#include "x86/format.h"

namespace ripwalk::output {
namespace {

using namespace x86;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

std::string explained(const Instruction& instruction) {
  const Site site{
      .architecture = instruction.architecture, .rip = instruction.rip, .bytes = instruction.bytes};
  return explain(DecodedSite(site));
}

std::vector<std::string> parts_of(const Instruction& instruction) {
  std::vector<std::string> parts;
  for (const FieldText& field : explain_encoding(instruction))
    parts.push_back(std::string(field.name) + '|' + field.bits + '|' + field.meaning);
  return parts;
}

TEST(Encoding, SplitsOpcodeModRmAndImmediate) {
  EXPECT_THAT(parts_of(assemble("add eax,2")),
              ElementsAre("opcode|10000011|add",
                          "ModRM|11 000 000|mod=11: a register; reg=000: picks add; r/m=000: eax",
                          "immediate|00000010|the constant 2"));
}

TEST(Encoding, WorksOutABranchTarget) {
  EXPECT_THAT(parts_of(assemble("call .-15", Architecture::x86_64, {0x401115})),
              ElementsAre("opcode|11101000|call",
                          "displacement||-0x14, little-endian, counted from the next instruction:  "
                          "0x40111a - 0x14 = 0x401106, the branch target"));
}

TEST(Encoding, ReadsRexAndSib) {
  EXPECT_THAT(
      parts_of(assemble("mov r8,[rbx+rcx*4-8]")),
      ElementsAre("REX|0100 1 1 0 0|W=1: 64-bit operands; R=1: add 8 to reg", "opcode|10001011|mov",
                  HasSubstr("reg=000: r8; r/m=100: see the SIB byte"),
                  "SIB|10 001 011|scale=10: times 4; index=001: rcx; base=011: rbx",
                  "displacement|11111000|-0x8, added to rbx to make a memory address"));
}

TEST(Explanation, SaysWhatHappensToTheRestOfARegister) {
  EXPECT_EQ(explained(assemble("mov eax,0")),
            "Copies 0 to eax. Writing eax clears the top half of rax.");
  EXPECT_EQ(explained(assemble("mov al,[rbp-4]")),
            "Copies the byte at rbp-0x4 to al. The rest of rax stays as it was.");
  EXPECT_EQ(explained(assemble("mov eax,5", Architecture::x86_32)), "Copies 5 to eax.");
  EXPECT_THAT(explained(assemble("idiv ecx")), StartsWith("Divides edx:eax by ecx, signed"));
  EXPECT_EQ(explained(assemble("vsubpd ymm0,ymm1,ymm2")),
            "Subtracts ymm2 from ymm1, into ymm0, double by double.");
}

TEST(Explanation, CoversEveryByteOfRandomInstructions) {
  std::mt19937_64 random(5);
  for (int i = 0; i < 20'000; ++i) {
    const Instruction instruction =
        random_instruction(random, i % 2 ? Architecture::x86_64 : Architecture::x86_32, {0x401000});
    size_t next = 0;
    for (const EncodingField& field : take_apart(instruction).fields) {
      ASSERT_EQ(field.offset, next) << format(instruction, Syntax::intel);
      next += field.size;
    }
    for (const FieldText& field : explain_encoding(instruction))
      ASSERT_NE(field.meaning, "") << format(instruction, Syntax::intel);
    ASSERT_EQ(next, instruction.bytes.size) << format(instruction, Syntax::intel);
    ASSERT_EQ(explained(instruction).find('{'), std::string::npos) << explained(instruction);
  }
}

}  // namespace
}  // namespace ripwalk::output
