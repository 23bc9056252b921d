// What decode() and locate() say of random instructions, against what this CPU does with them.
#include "tests/x86/real_cpu.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "tests/x86/samples.h"
#include "x86/format.h"
#include "x86/locate.h"
#include "x86/operands.h"

namespace ripwalk::x86 {
namespace {

using Bytes = std::vector<uint8_t>;

// Not those that would harm the test itself, wait, or give another answer each time.
bool can_try(const Instruction& instruction) {
  static const std::set<std::string_view> left_out = {"wrpkru", "mwaitx",  "umwait", "tpause",
                                                      "vmcall", "vmmcall", "rdpru",  "rdpmc",
                                                      "int",    "into",    "pause"};
  // Intel and AMD disagree on what these prefixes do to a branch, and on pause with REX.B.
  const auto is_disputed = [](uint8_t byte) {
    return byte == 0x66 || byte == 0xf2 || byte == 0xf3;
  };
  if (instruction.flow != Flow::next && std::ranges::any_of(instruction.bytes.span(), is_disputed))
    return false;
  const bool is_plain = instruction.quirk <= Quirk::push_flags;
  return is_plain && instruction.flow != Flow::system_call &&
         !left_out.contains(instruction.mnemonic) &&
         std::ranges::none_of(
             instruction.written,
             [](Register r) { return r > Register::rflags && r < Register::mxcsr; }) &&
         std::ranges::none_of(instruction.memory,
                              [](const auto& operand) { return operand.segment_base.has_value(); });
}

bool is_inside_data(const Footprint& footprint) {
  const auto inside = [](AddressRange range) {
    return RealCpu::data.contains(range.start) && range.size() <= RealCpu::data.end - range.start;
  };
  return std::ranges::all_of(footprint.reads, inside) &&
         std::ranges::all_of(footprint.writes, inside);
}

std::optional<Register> first_difference(const Registers& a, const Registers& b,
                                         std::span<const Register> ignored = {}) {
  for (Register reg = Register::rax; reg != Register::end; reg = reg + 1)
    if (std::memcmp(a.bytes(reg).data(), b.bytes(reg).data(), a.bytes(reg).size()) != 0 &&
        std::ranges::count(ignored, reg) == 0)
      return reg;
  return std::nullopt;
}

class RealCpuTest : public testing::TestWithParam<Architecture> {
 protected:
  RealCpuTest() : pattern_(RealCpu::data.size()), other_pattern_(RealCpu::data.size()) {
    for (size_t i = 0; i < pattern_.size(); ++i) {
      pattern_[i] = random_();
      other_pattern_[i] = ~pattern_[i];
    }
  }

  Registers random_registers(const Instruction& instruction) {
    Registers registers = RealCpu::initial_registers(GetParam());
    for (Register reg = Register::k0; reg != Register::end; reg = reg + 1) {
      const std::span<uint8_t> bytes = registers.bytes(reg);
      std::memcpy(bytes.data(), &pattern_[random_() % (pattern_.size() - 64)], bytes.size());
    }
    for (Register reg = Register::rax; is_general(reg); reg = reg + 1)
      registers[reg] = truncate(random_() % 2 ? random_() : random_() % 40, word_size(GetParam()));
    registers[Register::rflags] |= random_() & 0xcd5;
    registers[Register::fstat] = random_() & 0x3800;
    for (const MemoryOperand& operand : instruction.memory) aim(operand, registers);
    if (instruction.quirk == Quirk::rep) registers[Register::rcx] = random_() % 8;
    return registers;
  }

  void aim(const MemoryOperand& operand, Registers& registers) {
    const Selection& selection = operand.selection;
    if (operand.index) registers[*operand.index] = 16 * (random_() % 4);
    if (selection.rule == Selection::Rule::bit_string)
      registers[selection.selector] = truncate(random_() % 2000 - 1000, word_size(GetParam()));
    if (selection.rule == Selection::Rule::gathered) {
      for (size_t lane = 0; lane < selection.lanes; ++lane) {
        const uint64_t index = random_() % 200 - 100;
        if ((lane + 1) * selection.index_size <= registers.vector_size)
          std::memcpy(&registers.bytes(selection.indices)[lane * selection.index_size], &index,
                      selection.index_size);
      }
    }
    if (operand.base) {
      const uint64_t address = RealCpu::data.start.value + 0x1800 + 64 * (random_() % 16);
      registers[*operand.base] = (address - operand.displacement) & operand.address_mask;
    }
  }

  void fill_memory(const Bytes& bytes) {
    std::memcpy(cpu_.memory().data(), bytes.data(), bytes.size());
  }
  static void copy(std::span<const AddressRange> ranges, const uint8_t* from, uint8_t* to) {
    for (const AddressRange range : ranges) {
      const size_t offset = range.start - RealCpu::data.start;
      std::memcpy(to + offset, from + offset, range.size());
    }
  }
  bool wrote_only(std::span<const AddressRange> ranges, Bytes before) const {
    copy(ranges, cpu_.memory().data(), before.data());
    return std::memcmp(before.data(), cpu_.memory().data(), before.size()) == 0;
  }

  // What was wrong, or "" if nothing was; nothing if the instruction couldn't run.
  std::optional<std::string> check(const Instruction& instruction, const Registers& before) {
    fill_memory(pattern_);
    Footprint footprint;
    locate(instruction, before, cpu_, footprint);
    if (!is_inside_data(footprint)) return std::nullopt;
    const auto [after, faulted] = cpu_.run(instruction, before);
    if (faulted) return std::nullopt;
    if (instruction.quirk == Quirk::rep || instruction.quirk == Quirk::gather)
      locate_done(instruction, before, after, footprint);

    if (const auto reg = first_difference(before, after, instruction.written))
      return fmt::format("changed {}", register_name(*reg, 64));
    if (!wrote_only(footprint.writes, pattern_)) return "wrote elsewhere";
    if (instruction.flow == Flow::next && after.rip != instruction.next_rip()) return "jumped";
    if (instruction.flow == Flow::conditional &&
        after.rip != (is_taken(instruction, before) ? instruction.target : instruction.next_rip()))
      return "went the other way";
    if (std::string fault = check_semantics(instruction, before, after); !fault.empty())
      return fault;
    return check_with_other_memory(instruction, before, after, footprint);
  }

  // With every byte that it doesn't read inverted, it must do the same, to each byte it writes.
  std::string check_with_other_memory(const Instruction& instruction, const Registers& before,
                                      const Registers& after, const Footprint& footprint) {
    Bytes expected = other_pattern_;
    copy(footprint.reads, pattern_.data(), expected.data());
    const Bytes start = expected;
    copy(footprint.writes, cpu_.memory().data(), expected.data());
    fill_memory(start);
    const Registers again = cpu_.run(instruction, before).registers;
    if (first_difference(after, again) || after.rip != again.rip) return "read elsewhere";
    // These leave out what is in its initial state, or unchanged.
    const bool may_skip_bytes = instruction.mnemonic.starts_with("xsavec") ||
                                instruction.mnemonic.starts_with("xsaveopt") ||
                                instruction.mnemonic == "push" || instruction.mnemonic == "pushw";
    if (!may_skip_bytes && std::memcmp(expected.data(), cpu_.memory().data(), expected.size()) != 0)
      return "wrote less";
    return "";
  }

  static std::string check_semantics(const Instruction& instruction, const Registers& before,
                                     Registers after) {
    const Semantics semantics = describe(instruction);
    if ((before[Register::rflags] ^ after[Register::rflags]) & ~uint64_t{semantics.flags_written})
      return "changed another flag";
    for (const RegisterWrite& write : semantics.outputs) {
      const std::span<uint8_t> bytes = after.bytes(write.part.reg);
      for (size_t i = write.part.offset; i < write.part.offset + write.part.size; ++i)
        if (i < bytes.size()) bytes[i] = before.bytes(write.part.reg)[i];
    }
    const auto reg = first_difference(before, after, std::array{Register::rflags});
    return reg ? fmt::format("changed another part of {}", register_name(*reg, 64)) : "";
  }

  std::mt19937_64 random_{7};
  RealCpu cpu_;
  Bytes pattern_;
  Bytes other_pattern_;
};

TEST_P(RealCpuTest, RandomInstructionsDoWhatTheirDescriptionSays) {
  std::set<std::string_view> mnemonics;
  std::map<std::string, std::string> faults;
  size_t ran = 0;
  for (int i = 0; i < 60'000; ++i) {
    const Instruction instruction = random_instruction(random_, GetParam(), RealCpu::code);
    if (!can_try(instruction)) continue;
    const std::optional<std::string> fault = check(instruction, random_registers(instruction));
    if (!fault) continue;
    ++ran;
    mnemonics.insert(instruction.mnemonic);
    if (!fault->empty())
      faults.emplace(instruction.mnemonic, format(instruction, Syntax::intel) + ": " + *fault);
  }
  fmt::print("{} instructions of {} mnemonics ran\n", ran, mnemonics.size());
  EXPECT_GT(mnemonics.size(), 400U);
  for (const auto& [mnemonic, fault] : faults) ADD_FAILURE() << fault;
}

// The CPU faults on a masked operand exactly if one of the located bytes is unmapped.
TEST_P(RealCpuTest, MaskedOperandsFaultOnlyOnTheirLocatedBytes) {
  std::map<std::string, std::string> faults;
  size_t tried = 0;
  fill_memory(pattern_);
  for (int i = 0; i < 100'000; ++i) {
    const Instruction instruction = random_instruction(random_, GetParam(), RealCpu::code);
    if (!can_try(instruction) || instruction.memory.size() != 1) continue;
    const MemoryOperand& operand = instruction.memory[0];
    const bool may_fault_anyway = instruction.mnemonic.starts_with("vextract");
    const bool has_mask = format(instruction, Syntax::intel).find("{k") != std::string::npos;
    if (!has_mask || may_fault_anyway || !operand.base || operand.index || operand.size == 1)
      continue;
    Registers before = random_registers(instruction);
    for (Register k = Register::k0; k != Register::st0; k = k + 1)
      before[k] &= low_bits(1 << random_() % 7);
    // Its second half is unmapped.
    const uint64_t address = RealCpu::data.end.value - operand.size / 2;
    before[*operand.base] = address - 0x1000 - operand.displacement;
    if (cpu_.run(instruction, before).faulted) continue;
    before[*operand.base] += 0x1000;
    Footprint footprint;
    locate(instruction, before, cpu_, footprint);
    ++tried;
    if (cpu_.run(instruction, before).faulted == is_inside_data(footprint))
      faults.emplace(instruction.mnemonic, format(instruction, Syntax::intel) +
                                               (is_inside_data(footprint) ? " faulted" : " ran"));
  }
  if (tried == 0) GTEST_SKIP() << "this CPU has no AVX-512";
  for (const auto& [mnemonic, fault] : faults) ADD_FAILURE() << fault;
}

TEST_P(RealCpuTest, StateAreasHaveTheirTrueExtent) {
  const std::string area = GetParam() == Architecture::x86_64 ? " [rbx]" : " [ebx]";
  const Instruction restore = assemble("xrstor" + area, GetParam(), RealCpu::code);
  const Bytes original = pattern_;
  for (const char* name : {"xsave", "xsaveopt", "xsavec"}) {
    const Instruction save = assemble(name + area, GetParam(), RealCpu::code);
    for (const uint64_t components : {0x01, 0x02, 0x04, 0x07, 0x22, 0xc4, 0xee, 0xff}) {
      SCOPED_TRACE(fmt::format("{} of {:#x}", name, components));
      const auto registers_for = [&](const Instruction& instruction) {
        Registers registers = random_registers(instruction);
        registers[Register::rbx] = RealCpu::data.start.value;
        registers[Register::rax] = components;
        registers[Register::rdx] = 0;
        return registers;
      };
      pattern_ = original;
      std::fill_n(&pattern_[512], 64, 0);  // xrstor wants a clean header
      const Registers saved = registers_for(save);
      const std::optional<std::string> fault = check(save, saved);
      if (!fault) GTEST_SKIP() << "this CPU has no " << name;
      EXPECT_EQ(fault, "");
      fill_memory(pattern_);
      cpu_.run(save, saved);
      std::ranges::copy(cpu_.memory(), pattern_.begin());
      EXPECT_EQ(check(restore, registers_for(restore)), "");
    }
  }
}

TEST_P(RealCpuTest, LegacyAreasHaveTheirTrueExtent) {
  const std::string area = GetParam() == Architecture::x86_64 ? " [rbx]" : " [ebx]";
  for (const char* name : {"fxsave", "fxrstor"}) {
    const Instruction instruction = assemble(name + area, GetParam(), RealCpu::code);
    Registers registers = random_registers(instruction);
    registers[Register::rbx] = RealCpu::data.start.value;
    EXPECT_EQ(check(instruction, registers), "") << name;
    fill_memory(pattern_);
    cpu_.run(instruction, registers);
    std::ranges::copy(cpu_.memory(), pattern_.begin());
  }
}

INSTANTIATE_TEST_SUITE_P(Modes, RealCpuTest,
                         testing::Values(Architecture::x86_64, Architecture::x86_32),
                         [](const auto& test) { return test.index == 0 ? "Bits64" : "Bits32"; });

}  // namespace
}  // namespace ripwalk::x86
