#include "symbols/unwind/code_patterns.h"

#include "symbols/byte_cursor.h"
#include "x86/instruction.h"

namespace ripwalk::symbols {
namespace {

using namespace std::string_view_literals;

// One instruction of a signal trampoline, and where struct sigcontext is while it stands there.
struct TrampolineStop {
  Architecture architecture;
  std::string_view code;
  size_t position;
  int64_t context_offset;
};

constexpr auto rt_sigreturn_rax = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"sv;  // mov rax,15; syscall
constexpr auto rt_sigreturn_eax = "\xb8\x0f\0\0\0\x0f\x05"sv;          // mov eax,15; syscall
constexpr auto rt_sigreturn_32 = "\xb8\xad\0\0\0\xcd\x80"sv;           // mov eax,173; int 0x80
constexpr auto sigreturn_32 = "\x58\xb8\x77\0\0\0\xcd\x80"sv;  // pop eax; mov eax,119; int 0x80

// The offsets are those of the kernel's rt_sigframe, rt_sigframe_ia32 and sigframe_ia32.
constexpr TrampolineStop trampoline_stops[] = {
    {Architecture::x86_64, rt_sigreturn_rax, 0, 40},
    {Architecture::x86_64, rt_sigreturn_rax, 7, 40},
    {Architecture::x86_64, rt_sigreturn_eax, 0, 40},
    {Architecture::x86_64, rt_sigreturn_eax, 5, 40},
    {Architecture::x86_32, rt_sigreturn_32, 0, 160},
    {Architecture::x86_32, rt_sigreturn_32, 5, 160},
    {Architecture::x86_32, sigreturn_32, 0, 4},
    {Architecture::x86_32, sigreturn_32, 1, 0},
    {Architecture::x86_32, sigreturn_32, 6, 0},
};

FrameRule sigcontext_rule(int64_t offset, Architecture architecture) {
  using enum Register;
  const bool is_64_bit = architecture == Architecture::x86_64;
  const auto slot = [&](int64_t index) {
    return Formula{rsp, offset + index * word_size(architecture), true};
  };
  FrameRule rule{.return_address = slot(is_64_bit ? 16 : 14)};
  int64_t index = is_64_bit ? 0 : 4;  // after the segment registers
  const std::vector order = is_64_bit ? std::vector{r8,  r9,  r10, r11, r12, r13, r14, r15,
                                                    rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp}
                                      : std::vector{rdi, rsi, rbp, rsp, rbx, rdx, rcx, rax};
  for (const Register reg : order) rule.restored.push_back({reg, slot(index++)});
  rule.cfa = *rule.find(rsp);
  return rule;
}

using Window = std::array<uint8_t, max_instruction_size>;

std::span<const uint8_t> read(Address address, size_t size, const MemoryReader& memory,
                              Window& window) {
  return {window.data(), memory.read(address, {window.data(), size})};
}

}  // namespace

bool follows_call(Address address, const MemoryReader& memory, Architecture architecture) {
  Window window;
  // Prefixes aside, a call takes 5 bytes if it is direct, else 2 to 7.
  for (const size_t size : {5, 2, 6, 3, 4, 7}) {
    const std::span<const uint8_t> bytes = read(address - size, size, memory, window);
    if (bytes.size() != size || (bytes[0] != 0xe8 && bytes[0] != 0xff)) continue;
    const auto instruction = x86::decode(bytes, address - size, architecture);
    if (instruction && instruction->mnemonic == "call" && instruction->next_rip() == address)
      return true;
  }
  return false;
}

bool opens_with_frame_pointer(Address function, const MemoryReader& memory) {
  Window window;
  ByteCursor bytes(read(function, window.size(), memory, window));
  bytes.take_endbr();
  if (!bytes.take({0x55})) return false;
  bytes.take_rex_w();
  return bytes.take({0x89, 0xe5}) || bytes.take({0x8b, 0xec});
}

std::optional<FrameRule> signal_return_rule(Address address, const MemoryReader& memory,
                                            Architecture architecture) {
  Window window;
  for (const TrampolineStop& stop : trampoline_stops)
    if (stop.architecture == architecture &&
        std::ranges::equal(read(address - stop.position, stop.code.size(), memory, window),
                           stop.code, {}, {}, [](char byte) { return static_cast<uint8_t>(byte); }))
      return sigcontext_rule(stop.context_offset, architecture);
  return std::nullopt;
}

}  // namespace ripwalk::symbols
