#include "x86/cpu.h"

#include <cpuid.h>

#include <cstring>

namespace ripwalk::x86 {
namespace {

constexpr uint64_t avx_state = 0x04;
constexpr uint64_t avx512_state = 0xe0;

uint64_t enabled_state() {
  if (!(cpuid(1).ecx & bit_OSXSAVE)) return 0;
  uint32_t low = 0;
  uint32_t high = 0;
  asm("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  return uint64_t{high} << 32 | low;
}

std::string model_name() {
  const std::array leaves = {cpuid(0x80000002), cpuid(0x80000003), cpuid(0x80000004)};
  const char* const text = reinterpret_cast<const char*>(leaves.data());
  std::string name(text, strnlen(text, sizeof leaves));
  name.erase(name.find_last_not_of(' ') + 1);
  return name.erase(0, name.find_first_not_of(' '));
}

void remove(RegisterSet& set, Register first, Register end) {
  for (size_t i = index_of(first); i < index_of(end); ++i) set.reset(i);
}

Cpu examine_cpu() {
  Cpu cpu{.model = model_name(), .enabled_state = enabled_state()};
  const bool has_avx512 = (cpu.enabled_state & avx512_state) == avx512_state;
  cpu.vector_size = has_avx512 ? 64 : cpu.enabled_state & avx_state ? 32 : 16;
  cpu.registers.set();
  if (!has_avx512) {
    remove(cpu.registers, Register::k0, Register::st0);
    remove(cpu.registers, Register::vector0 + 16, Register::end);
  }
  for (uint32_t i = 2; i < cpu.components.size(); ++i) {
    if (!(cpu.enabled_state >> i & 1)) continue;
    const CpuidLeaf leaf = cpuid(0xd, i);
    cpu.components[i] = {.offset = leaf.ebx, .size = leaf.eax, .aligned = (leaf.ecx & 2) != 0};
  }
  return cpu;
}

}  // namespace

CpuidLeaf cpuid(uint32_t leaf, uint32_t subleaf) {
  CpuidLeaf answer;
  __cpuid_count(leaf, subleaf, answer.eax, answer.ebx, answer.ecx, answer.edx);
  return answer;
}

const Cpu& this_cpu() {
  static const Cpu cpu = examine_cpu();
  return cpu;
}

RegisterSet registers_of(Architecture architecture) {
  RegisterSet registers = this_cpu().registers;
  if (architecture == Architecture::x86_32) {
    remove(registers, Register::r8, Register::rflags);
    remove(registers, Register::vector0 + 8, Register::end);
  }
  return registers;
}

}  // namespace ripwalk::x86
