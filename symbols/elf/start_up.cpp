#include "symbols/elf/start_up.h"

#include "symbols/byte_cursor.h"
#include "symbols/elf/linkage.h"
#include "x86/instruction.h"

namespace ripwalk::symbols {
namespace {

constexpr int max_instructions = 64;
constexpr uint64_t max_start_size = 128;

std::optional<x86::Instruction> decode_at(const ElfFile& file, ElfAddress address) {
  return x86::decode(file.read(address, max_instruction_size), {address.value},
                     *file.architecture());
}

bool starts_with(const ElfFile& file, ElfAddress address, ByteCursor::Pattern pattern) {
  const std::vector<uint8_t> code = file.read(address, max_instruction_size);
  ByteCursor bytes(code);
  bytes.take_endbr();
  if (file.is_64_bit()) bytes.take_rex_w();
  return bytes.take(pattern);
}

std::optional<ElfAddress> constant(ByteCursor& bytes, ByteCursor::Pattern opcode) {
  const auto value = bytes.take_with<uint32_t>(opcode);
  return value ? std::optional(ElfAddress{static_cast<uint64_t>(*value)}) : std::nullopt;
}

// The address that an instruction puts in rdi.
std::optional<ElfAddress> argument_64(const ElfFile& file, const x86::Instruction& instruction) {
  ByteCursor bytes(instruction.bytes.span());
  const ElfAddress next{instruction.next_rip().value};
  bytes.take_rex_w();
  if (const auto offset = bytes.take_with<int32_t>({0x8d, 0x3d})) return next + *offset;  // lea
  if (const auto offset = bytes.take_with<int32_t>({0x8b, 0x3d}))  // mov rdi,[rip+N]
    return relocated_pointer(file, next + *offset);
  if (const auto value = constant(bytes, {0xc7, 0xc7})) return value;  // mov rdi,N
  return constant(bytes, {0xbf});                                      // mov edi,N
}

// The address that an instruction pushes, or puts in eax to be pushed.
std::optional<ElfAddress> argument_32(const ElfFile& file, const x86::Instruction& instruction) {
  ByteCursor bytes(instruction.bytes.span());
  if (const auto offset = bytes.take_with<int32_t>({0x8d, 0x83}))  // lea eax,[ebx+N]
    return got_base(file) + *offset;
  if (const auto offset = bytes.take_with<int32_t>({0xff, 0xb3}))  // push [ebx+N]
    return relocated_pointer(file, got_base(file) + *offset);
  if (const auto value = constant(bytes, {0xc7, 0xc0})) return value;  // mov eax,N
  return constant(bytes, {0x68});                                      // push N
}

// Static 32-bit glibc passes a jump to main that stands just after _start.
ElfAddress skip_wrapper(const ElfFile& file, ElfAddress function) {
  if (function.value - file.header().e_entry >= max_start_size) return function;
  const std::vector<uint8_t> code = file.read(function, max_instruction_size);
  ByteCursor bytes(code);
  bytes.take_endbr();
  const auto offset = bytes.take_with<int32_t>({0xe9});
  return offset ? function + bytes.position() + *offset : function;
}

}  // namespace

std::optional<ElfAddress> main_from_start_up_code(const ElfFile& file) {
  ElfAddress address{file.header().e_entry};
  // Both glibc and musl begin by marking the outermost frame with `xor ebp,ebp`.
  if (!starts_with(file, address, {0x31, 0xed})) return std::nullopt;

  std::optional<ElfAddress> argument;
  for (int count = 0; count < max_instructions; ++count) {
    const auto instruction = decode_at(file, address);
    if (!instruction) break;
    address = address + instruction->bytes.size;
    if (instruction->flow == Flow::next) {
      const auto value = (file.is_64_bit() ? argument_64 : argument_32)(file, *instruction);
      if (value && file.has_code_at(*value)) argument = value;
    } else if (argument) {
      return file.is_64_bit() ? *argument : skip_wrapper(file, *argument);
    } else if (instruction->flow == Flow::call && instruction->target) {
      // musl goes on in _start_c. 32-bit code first calls `mov ebx,[esp]; ret` to learn its place.
      const ElfAddress callee{instruction->target->value};
      if (!starts_with(file, callee, {0x8b, 0x1c, 0x24, 0xc3})) address = callee;
    } else if (instruction->target != instruction->next_rip()) {
      break;
    }
  }
  return std::nullopt;
}

}  // namespace ripwalk::symbols
