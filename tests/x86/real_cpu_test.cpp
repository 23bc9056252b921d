// What decode() and locate() say of random instructions, against what this CPU does with them.
#include "tests/x86/real_cpu.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <map>
#include <set>

#include "tests/x86/samples.h"
#include "x86/cpu.h"
#include "x86/data_flow.h"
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

AddressRange byte_at(Address address) { return {address, address + 1}; }

// One byte of a register, one flag, or the byte at an offset in what an instruction reads.
struct Input {
  std::optional<Register> reg;
  uint32_t at = 0;

  // Its offset in the port, if it is part of it.
  std::optional<uint32_t> offset_in(const Port& port) const {
    if (!reg) {
      const bool is_inside = port.size == 0 || at - port.offset < port.size;
      return port.kind == Port::Kind::memory && is_inside ? std::optional(at - port.offset)
                                                          : std::nullopt;
    }
    if (!port.is(*reg) || !(port.mask >> at & 1)) return std::nullopt;
    return at - std::countr_zero(port.mask);
  }
  bool is_in(std::span<const Port> ports) const {
    return std::ranges::any_of(ports,
                               [&](const Port& port) { return offset_in(port).has_value(); });
  }
};

// The outputs that a description lets an input reach, as masks like those of Port.
struct Reach {
  std::array<uint64_t, register_count> registers{};
  bool all_memory = false;
  std::vector<std::pair<uint32_t, uint32_t>> memory_parts;  // offsets and sizes

  Reach(const Transfers& transfers, const Input& input) {
    bool survives = input.reg.has_value();
    for (const Transfer& transfer : transfers) {
      if (input.offset_in(transfer.to) && !transfer.may_keep) survives = false;
      if (!input.is_in(transfer.from)) continue;
      const bool copies = transfer.kind == Transfer::Kind::copy;
      const uint32_t offset = input.offset_in(transfer.from[0]).value_or(0);
      const Port& to = transfer.to;
      if (to.kind == Port::Kind::reg)
        registers[index_of(to.reg)] |=
            copies ? to.mask & (to.mask & -to.mask) << offset % 64 : to.mask;
      else if (copies)
        memory_parts.emplace_back(to.offset + offset, 1);
      else if (to.size != 0)
        memory_parts.emplace_back(to.offset, to.size);
      else
        all_memory = true;
    }
    if (survives) registers[index_of(*input.reg)] |= uint64_t{1} << input.at;
  }
};

uint64_t differences_in(Register reg, const Registers& a, const Registers& b) {
  if (reg == Register::rflags) return a[reg] ^ b[reg];
  const auto left = a.bytes(reg);
  const auto right = b.bytes(reg);
  if (std::memcmp(left.data(), right.data(), left.size()) == 0) return 0;
  uint64_t mask = 0;
  for (size_t i = 0; i < left.size(); ++i) mask |= uint64_t{left[i] != right[i]} << i;
  return mask;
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

  // Mostly one that the instruction has to do with, since few others could matter.
  Input random_input(const Instruction& instruction, const Semantics& semantics,
                     const Footprint& footprint) {
    if (footprint.reads.size() == 1 && random_() % 4 == 0)
      return {std::nullopt, static_cast<uint32_t>(random_() % footprint.reads[0].size())};
    std::vector<Register> choices = instruction.written;
    for (const Operand& operand : semantics.operands)
      if (operand.kind == Operand::Kind::reg) choices.insert(choices.end(), 2, operand.part.reg);
    choices.push_back(Register::rflags);
    choices.push_back(Register::rax + random_() % 16);
    choices.push_back(Register::mxcsr + random_() % (register_count - index_of(Register::mxcsr)));
    const Register reg = choices[random_() % choices.size()];
    if (reg == Register::rflags)
      return {reg, std::array{0U, 2U, 4U, 6U, 7U, 10U, 11U}[random_() % 7]};
    if (reg >= Register::mxcsr && reg <= Register::fstat) return {reg, 1};
    const uint32_t size =
        is_general(reg) ? word_size(GetParam()) : register_size(reg, this_cpu().vector_size);
    return {reg, static_cast<uint32_t>(random_() % std::min(size, 4U << random_() % 5))};
  }

  // Of the floating-point control and status words, only bits that raise no exception change.
  void change(const Input& input, Registers& registers) {
    const Register reg = *input.reg;
    if (reg == Register::rflags)
      registers[reg] ^= uint64_t{1} << input.at;
    else
      registers.bytes(reg)[input.at] ^= reg == Register::mxcsr   ? 0x60
                                        : reg == Register::fctrl ? 0x0c
                                        : reg == Register::fstat ? 0x47
                                                                 : 1 + random_() % 255;
  }

  // Runs the instruction again and again, each time with one input changed.
  std::optional<std::string> check_data_flow(const Instruction& instruction) {
    const Registers before = random_registers(instruction);
    Footprint footprint;
    fill_memory(pattern_);
    locate(instruction, before, cpu_, footprint);
    if (!is_inside_data(footprint)) return std::nullopt;
    const auto [after, faulted] = cpu_.run(instruction, before);
    if (faulted) return std::nullopt;
    const Bytes memory_after(cpu_.memory().data(), cpu_.memory().data() + pattern_.size());
    const Semantics semantics = describe(instruction);
    const DataFlow flow(instruction, semantics);
    const auto variant_of = [&](const Registers& start, const Registers& end) {
      return flow.variant_of(start, std::array{end.get(Register::fstat)});
    };
    std::vector<Port> steering = flow.controls;
    for (const RegisterPart& part : semantics.address_inputs) steering.push_back(Port::of(part));

    for (int trial = 0; trial < 12; ++trial) {
      const Input input = random_input(instruction, semantics, footprint);
      if (input.is_in(steering)) continue;
      Registers changed = before;
      fill_memory(pattern_);
      std::vector<AddressRange> reached;
      if (input.reg) {
        change(input, changed);
      } else {
        reached = {byte_at(footprint.reads[0].start + input.at)};
        cpu_.memory()[reached[0].start - RealCpu::data.start] ^= 1 + random_() % 255;
      }
      Footprint touched;
      locate(instruction, changed, cpu_, touched);
      if (!is_inside_data(touched)) continue;
      const auto [again, faults] = cpu_.run(instruction, changed);
      if (faults || variant_of(before, after) != variant_of(changed, again)) continue;

      const Reach reach(flow.variants[variant_of(before, after)], input);
      const auto blame = [&](std::string_view output) {
        return fmt::format("{} depends on {} at {}", output,
                           input.reg ? register_name(*input.reg, 64) : "memory", input.at);
      };
      for (Register reg = Register::rax; reg != Register::end; reg = reg + 1) {
        const uint64_t undefined = reg == Register::rflags ? instruction.undefined_flags : 0;
        if (const uint64_t mask =
                differences_in(reg, after, again) & ~reach.registers[index_of(reg)] & ~undefined)
          return blame(fmt::format("{} & {:#x}", register_name(reg, 64), mask));
      }
      if (after.rip != again.rip && !input.is_in(flow.destination.from)) return blame("rip");
      for (const auto& [offset, size] : reach.memory_parts) {
        if (footprint.writes.empty()) break;
        const Address start = (flow.state_area ? effective_address(*flow.state_area, before)
                                               : footprint.writes[0].start) +
                              offset;
        if (start < RealCpu::data.end)
          reached.push_back({start, std::min(start + size, RealCpu::data.end)});
      }
      if (!reach.all_memory && !wrote_only(reached, memory_after)) return blame("memory");
    }
    return "";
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

TEST_P(RealCpuTest, AnInputChangesOnlyTheOutputsThatAreMadeFromIt) {
  std::set<std::string_view> mnemonics;
  std::map<std::string, std::string> faults;
  for (int i = 0; i < 8'000; ++i) {
    const Instruction instruction = random_instruction(random_, GetParam(), RealCpu::code);
    if (!can_try(instruction)) continue;
    const std::optional<std::string> fault = check_data_flow(instruction);
    if (!fault) continue;
    mnemonics.insert(instruction.mnemonic);
    if (!fault->empty())
      faults.emplace(instruction.mnemonic, format(instruction, Syntax::intel) + ": " + *fault);
  }
  fmt::print("{} mnemonics ran\n", mnemonics.size());
  EXPECT_GT(mnemonics.size(), 400U);
  for (const auto& [mnemonic, fault] : faults) ADD_FAILURE() << fault;
}

// Zydis lists these wrongly, or they have a rule of their own and are rare among random ones.
TEST_P(RealCpuTest, AwkwardInstructionsHaveTheirTrueDataFlow) {
  std::set<std::string_view> ran;
  for (const char* text : {"movhps xmm1,[ebx]",
                           "movhps [ebx],xmm1",
                           "movhlps xmm1,xmm2",
                           "movlhps xmm1,xmm2",
                           "vmovhps xmm1,xmm2,[ebx]",
                           "vextractf128 xmm1,ymm2,1",
                           "extrq xmm1,xmm2",
                           "rdsspd edi",
                           "shl eax,32",
                           "or eax,-1",
                           "xchg al,ah",
                           "cmovl eax,ecx",
                           "fxsave [ebx]",
                           "fnsave [ebx]",
                           "faddp st(2),st",
                           "fptan",
                           "fxch st(3)",
                           "paddd mm1,mm5",
                           "emms",
                           "repne scasb"}) {
    const Instruction instruction = assemble(text, GetParam(), RealCpu::code);
    for (int i = 0; i < 40; ++i) {
      const std::optional<std::string> fault = check_data_flow(instruction);
      if (fault) ran.insert(text);
      ASSERT_EQ(fault.value_or(""), "") << text;
    }
  }
  EXPECT_GE(ran.size(), 17U);  // three need AVX or SSE4a
}

TEST_P(RealCpuTest, OverlappingCopiesSpreadTheBytesThatTheDescriptionNames) {
  constexpr uint64_t count = 6;
  for (const char* text : {"rep movsb", "rep movsw", "rep movsd"}) {
    const Instruction rep = assemble(text, GetParam(), RealCpu::code);
    const DataFlow flow(rep, describe(rep));
    for (int i = 0; i < 2 * 61; ++i) {
      Registers before = RealCpu::initial_registers(GetParam());
      before[Register::rflags] |= i % 2 * flag::direction;
      before[Register::rcx] = count;
      before[Register::rsi] = RealCpu::data.start.value + 100;
      before[Register::rdi] = before[Register::rsi] + i / 2 - 30;
      Footprint footprint;
      locate(rep, before, cpu_, footprint);
      const AddressRange from = footprint.reads[0];
      const AddressRange to = footprint.writes[0];
      fill_memory(pattern_);
      cpu_.run(rep, before);
      const auto direction = DataFlow::Repetition(flow.variant_of(before, {}));
      for (uint64_t at = 0; at < to.size(); ++at) {
        const uint64_t source =
            source_of_copied_byte(at, from, to, flow.repeated_copy_size, direction);
        ASSERT_EQ(cpu_.memory()[to.start + at - RealCpu::data.start],
                  pattern_[from.start + source - RealCpu::data.start])
            << text << ", case " << i << ", byte " << at;
      }
    }
  }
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

TEST_P(RealCpuTest, StateAreasHoldEachRegisterWhereTheDescriptionSays) {
  const std::string area = GetParam() == Architecture::x86_64 ? " [rbx]" : " [ebx]";
  const size_t vectors = GetParam() == Architecture::x86_64 ? 16 : 8;
  for (const std::string name : {"fxsave", "xsave", "xsavec"}) {
    for (const uint64_t components : {0x03, 0x07, 0xee}) {
      SCOPED_TRACE(fmt::format("{} of {:#x}", name, components));
      std::ranges::fill(cpu_.memory(), 0);
      for (const std::string& text : {name, std::string(name == "fxsave" ? "fxrstor" : "xrstor")}) {
        const Instruction instruction = assemble(text + area, GetParam(), RealCpu::code);
        Registers before = random_registers(instruction);
        before[Register::rbx] = RealCpu::data.start.value;
        before[Register::rax] = components;
        before[Register::rdx] = 0;
        const auto [after, faulted] = cpu_.run(instruction, before);
        if (faulted) GTEST_SKIP() << "this CPU has no " << text;
        const DataFlow flow(instruction, describe(instruction));
        size_t copies = 0;
        for (const Transfer& transfer : flow.variants[flow.variant_of(before, {})]) {
          if (transfer.kind != Transfer::Kind::copy) continue;
          const Port& reg = text == name ? transfer.from[0] : transfer.to;
          const Port& place = text == name ? transfer.to : transfer.from[0];
          const auto bytes = after.bytes(reg.reg).subspan(std::countr_zero(reg.mask));
          if (bytes.empty()) continue;  // this CPU has no AVX
          EXPECT_EQ(
              std::memcmp(bytes.data(), &cpu_.memory()[place.offset], std::popcount(reg.mask)), 0)
              << text << ' ' << reg.name;
          ++copies;
        }
        EXPECT_GE(copies, vectors);
      }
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
