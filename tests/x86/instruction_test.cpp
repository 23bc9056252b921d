#include "x86/instruction.h"

#include <gmock/gmock.h>

#include "tests/x86/samples.h"
#include "x86/locate.h"
#include "x86/operands.h"
#include "x86/tiles.h"

namespace ripwalk::x86 {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class NoMemory : public MemoryReader {
  size_t read(Address /*address*/, std::span<uint8_t> /*into*/) const override { return 0; }
};

std::string written_by(const std::string& text) {
  std::string names;
  for (const Register reg : assemble(text).written)
    names.append(names.empty() ? "" : " ").append(register_name(reg, 64));
  return names;
}

Footprint footprint_of(const std::string& text, const Registers& before) {
  Footprint footprint;
  locate(assemble(text), before, NoMemory(), footprint);
  return footprint;
}

AddressRange bytes_at(uint64_t address, uint64_t size) { return {{address}, {address + size}}; }

std::string names_of(std::span<const RegisterPart> parts) {
  std::string names;
  for (const RegisterPart& part : parts) names.append(names.empty() ? "" : " ").append(part.name);
  return names;
}

TEST(Decode, RefusesBadAndShortBytes) {
  EXPECT_FALSE(decode(std::array<uint8_t, 1>{0x06}, {}, Architecture::x86_64));
  EXPECT_FALSE(decode(std::array<uint8_t, 3>{0xe8, 0, 0}, {}, Architecture::x86_64));
  EXPECT_FALSE(decode({}, {}, Architecture::x86_64));
}

TEST(Decode, ListsNoMoreRegistersThanAreWritten) {
  EXPECT_EQ(written_by("mov ah,1"), "rax");
  EXPECT_EQ(written_by("push rax"), "rsp");
  EXPECT_EQ(written_by("cmp eax,1"), "rflags");
  EXPECT_EQ(written_by("repe cmpsb"), "rcx rsi rdi rflags");
  EXPECT_EQ(written_by("syscall"), "rax rcx r11");
  EXPECT_EQ(written_by("int 0x80"), "rax");
  EXPECT_EQ(written_by("int3"), "");
  EXPECT_EQ(written_by("movaps xmm3,xmm1"), "zmm3");
  EXPECT_EQ(written_by("addsd xmm3,xmm1"), "mxcsr zmm3");
  EXPECT_EQ(written_by("fadd st,st(1)"), "fstat st0");
  EXPECT_EQ(written_by("wrfsbase rax"), "fs_base");
  EXPECT_EQ(written_by("vpgatherdd zmm0{k1},[rax+zmm1*4]"), "k1 zmm0");
}

TEST(Decode, TellsFlowsAndQuirksApart) {
  EXPECT_EQ(assemble("call .+5").flow, Flow::jump);
  EXPECT_EQ(assemble("call .-15").target, Address{0x401000 - 15});
  EXPECT_EQ(assemble("call rax").flow, Flow::call);
  EXPECT_EQ(assemble("jmp [rip+8]").flow, Flow::indirect_jump);
  EXPECT_EQ(assemble("jmp [rip+8]").target, Address{0x40100e});
  EXPECT_EQ(assemble("loop .").flow, Flow::conditional);
  for (const char* call : {"syscall", "sysenter", "int 0x80"})
    EXPECT_EQ(assemble(call, Architecture::x86_32).flow, Flow::system_call) << call;
  for (const char* rep : {"rep movsb", "repne movsb", "rep stosq", "repne scasb", "repe cmpsw"})
    EXPECT_EQ(assemble(rep).quirk, Quirk::rep) << rep;
  EXPECT_EQ(assemble("repz ret").quirk, Quirk::none);
  EXPECT_EQ(assemble("mov ss,ax").quirk, Quirk::load_ss);
  EXPECT_EQ(assemble("vpscatterdd [rax+zmm1*4]{k1},zmm0").quirk, Quirk::gather);
  EXPECT_EQ(assemble("shl eax,1").undefined_flags, flag::adjust);
  EXPECT_EQ(assemble("shl eax,2").undefined_flags, flag::adjust | flag::overflow);
}

TEST(Locate, LeavesOutWhatIsNotAccessed) {
  for (const char* text :
       {"nop DWORD PTR [rax]", "prefetcht0 [rax]", "clflush [rax]", "lea eax,[rax]"})
    EXPECT_THAT(assemble(text).memory, IsEmpty()) << text;
}

TEST(Locate, AddsSegmentBasesAndBitOffsets) {
  Registers before;
  before[Register::fs_base] = 0x7000;
  before[Register::rax] = 0x1'0000'5000;
  before[Register::rbx] = -33;
  EXPECT_THAT(footprint_of("mov rax,fs:0x28", before).reads, ElementsAre(bytes_at(0x7028, 8)));
  EXPECT_THAT(footprint_of("bt [eax],ebx", before).reads, ElementsAre(bytes_at(0x4ff8, 4)));
}

TEST(Locate, WrapsBelowASegmentBaseIn32BitCode) {
  Registers before;
  before[Register::gs_base] = 0xf7ff'4b40;
  const Instruction load = assemble("mov eax,gs:0xffffffa0", Architecture::x86_32);
  EXPECT_EQ(effective_address(load.memory.at(0), before), Address{0xf7ff'4ae0});
}

struct Tile : testing::Test {
  Tile() {
    before[Register::rax] = 0x5000;
    before[Register::rbx] = -0x40;
    config[16 + 2 * 5] = 24;
    config[48 + 5] = 3;
  }

  Footprint of(const std::string& text) const {
    Footprint footprint;
    locate_tile(assemble(text), before, config, footprint);
    return footprint;
  }

  Registers before;
  TileConfig config{1};
};

TEST_F(Tile, HasItsOwnRowsAStrideApart) {
  const auto rows = ElementsAre(bytes_at(0x5008, 24), bytes_at(0x4f88, 24), bytes_at(0x4f08, 24));
  EXPECT_THAT(of("tilestored [rax+rbx*2+8],tmm5").writes, rows);
  EXPECT_THAT(of("tilestored [rax+rbx*2+8],tmm5").reads, IsEmpty());
  EXPECT_THAT(of("tileloadd tmm5,[rax+rbx*2+8]").reads, rows);
  EXPECT_THAT(of("tileloaddt1 tmm5,[rax+rbx*2+8]").reads, rows);
  EXPECT_THAT(of("tileloadd tmm5,[rax]").reads, testing::Each(bytes_at(0x5000, 24)));
  EXPECT_THAT(of("tileloadd tmm4,[rax]").reads, IsEmpty());
}

TEST_F(Tile, GoesOnWhereItWasStopped) {
  const std::string store = "tilestored [rax+rbx],tmm5";
  ASSERT_EQ(assemble(store).quirk, Quirk::tile);
  Footprint done = of(store);
  config[1] = 2;
  drop_unmoved_rows(assemble(store), config, done);
  EXPECT_THAT(done.writes, ElementsAre(bytes_at(0x5000, 24), bytes_at(0x4fc0, 24)));
  EXPECT_THAT(of(store).writes, ElementsAre(bytes_at(0x4f80, 24)));
}

TEST(Locate, JoinsNeighbouringElementsOfAMask) {
  Registers before;
  before[Register::rax] = 0x5000;
  before[Register::k0 + 1] = 0b1100'0111;
  EXPECT_THAT(footprint_of("vmovdqu16 [rax]{k1},ymm16", before).writes,
              ElementsAre(bytes_at(0x5000, 6), bytes_at(0x500c, 4)));
  EXPECT_THAT(footprint_of("vpcompressd [rax]{k1},xmm0", before).writes,
              ElementsAre(bytes_at(0x5000, 12)));
}

TEST(Locate, KeepsAnEndlessRepInsideTheAddressSpace) {
  Registers before;
  before[Register::rdi] = 0x5000;
  before[Register::rcx] = ~uint64_t{0};
  EXPECT_THAT(footprint_of("repne scasb", before).reads,
              ElementsAre(AddressRange{{0x5000}, {~uint64_t{0}}}));
  before[Register::rflags] = flag::direction;
  EXPECT_THAT(footprint_of("rep stosq", before).writes, ElementsAre(bytes_at(0, 0x5008)));
  before[Register::rcx] = 0;
  EXPECT_THAT(footprint_of("rep stosq", before).writes, IsEmpty());
}

TEST(Describe, TellsValuesFromAddresses) {
  const Semantics add = describe(assemble("adc [rbx+rcx*4],ah"));
  EXPECT_EQ(names_of(add.value_inputs), "ah");
  EXPECT_EQ(names_of(add.address_inputs), "rbx rcx");
  EXPECT_EQ(add.flags_read, flag::carry);
  EXPECT_EQ(names_of(describe(assemble("lea eax,[rbx+rcx]")).value_inputs), "rbx rcx");
  for (const std::string name : {"movhlps", "movlhps", "sqrtsd", "sqrtss", "rsqrtss", "rcpss"})
    EXPECT_EQ(names_of(describe(assemble(name + " xmm1,xmm2")).value_inputs), "xmm2") << name;
  const Semantics push = describe(assemble("push rbp"));
  EXPECT_EQ(names_of(push.value_inputs), "rbp");
  EXPECT_TRUE(push.is_copy && push.outputs.at(0).pointer_step);
}

TEST(Describe, KnowsPartialAndConditionalWrites) {
  EXPECT_EQ(describe(assemble("mov eax,1")).outputs.at(0).part.size, 8);
  EXPECT_EQ(describe(assemble("mov ax,1")).outputs.at(0).part.size, 2);
  EXPECT_EQ(describe(assemble("movsd xmm0,xmm1")).outputs.at(0).part.size, 8);
  EXPECT_EQ(describe(assemble("vmovaps xmm0,xmm1")).outputs.at(0).part.size, 64);
  EXPECT_TRUE(describe(assemble("cmovl eax,ebx")).outputs.at(0).conditional);
  EXPECT_TRUE(describe(assemble("shl eax,cl")).flags_conditional);
}

TEST(Describe, KnowsZeroingIdioms) {
  for (const char* text :
       {"xor eax,eax", "sub rbx,rbx", "pxor xmm1,xmm1", "vxorps ymm0,ymm1,ymm1"}) {
    const Semantics semantics = describe(assemble(text));
    EXPECT_TRUE(semantics.is_constant) << text;
    EXPECT_THAT(semantics.value_inputs, IsEmpty()) << text;
  }
  for (const char* text : {"xor al,ah", "subsd xmm0,xmm0", "vpxor xmm0,xmm0,xmm1"})
    EXPECT_FALSE(describe(assemble(text)).is_constant) << text;
}

TEST(Outline, NamesTheRegistersOfTheText) {
  std::vector<std::string_view> names;
  const Instruction store = assemble("vmovdqu8 [rdi+rax]{k1},ymm16");
  const std::optional<Outline> found = outline(store.bytes.span(), Architecture::x86_64, &names);
  EXPECT_EQ(found->size, store.bytes.size);
  EXPECT_EQ(found->mnemonic, "vmovdqu8");
  EXPECT_THAT(names, ElementsAre("rdi", "rax", "ymm16", "k1"));
}

}  // namespace
}  // namespace ripwalk::x86
