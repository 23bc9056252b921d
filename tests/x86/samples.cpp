#include "tests/x86/samples.h"

#include <fmt/format.h>

#include <cstdio>

#include "model/error.h"

namespace ripwalk::x86 {
namespace {

std::vector<uint8_t> random_bytes(std::mt19937_64& random, Architecture architecture) {
  const auto any = [&] { return static_cast<uint8_t>(random()); };
  const auto one_in = [&](uint64_t n) { return random() % n == 0; };
  const auto escape = [&] { return static_cast<uint8_t>(1 + random() % 3); };
  // Many vector instructions need their second source field to say "none".
  const auto source_and_prefix = [&] { return static_cast<uint8_t>(any() | (one_in(2) * 0x78)); };
  const uint8_t extensions = architecture == Architecture::x86_64 ? any() & 0xf0 : 0xf0;

  std::vector<uint8_t> bytes;
  if (one_in(16)) bytes.push_back(0x67);
  const uint64_t encoding = random() % 8;
  if (encoding < 3) {
    const uint8_t length_and_mask = (any() & 0x67) | (one_in(4) ? any() : 0x08);
    bytes.insert(bytes.end(), {0x62, static_cast<uint8_t>(extensions | escape()),
                               static_cast<uint8_t>(source_and_prefix() | 4), length_and_mask});
  } else if (encoding < 5) {
    bytes.insert(bytes.end(),
                 {0xc4, static_cast<uint8_t>((extensions & 0xe0) | escape()), source_and_prefix()});
  } else {
    if (one_in(2)) bytes.push_back(std::array<uint8_t, 4>{0x66, 0x66, 0xf2, 0xf3}[random() % 4]);
    if (architecture == Architecture::x86_64 && one_in(3)) bytes.push_back(0x40 | (any() & 0xf));
    if (encoding > 5) bytes.push_back(0x0f);
    if (encoding > 6 && one_in(2)) bytes.push_back(one_in(2) ? 0x38 : 0x3a);
    if (encoding == 5 && one_in(6)) bytes.push_back(0xd8 | (any() & 7));
  }
  bytes.insert(bytes.end(), {any(), any(), any()});
  const bool small = !one_in(4);
  while (bytes.size() < max_instruction_size) bytes.push_back(small ? 0 : any());
  return bytes;
}

}  // namespace

std::string output_of(const std::string& command) {
  FILE* const pipe = popen(command.c_str(), "r");
  if (!pipe) throw_errno(command);
  std::string output;
  std::array<char, 1 << 16> chunk;
  while (const size_t size = fread(chunk.data(), 1, chunk.size(), pipe))
    output.append(chunk.data(), size);
  if (pclose(pipe) != 0) throw Error("failed: " + command);
  return output;
}

Instruction assemble(const std::string& text, Architecture architecture, Address rip) {
  const std::string code =
      output_of(fmt::format("f=$(mktemp) && echo '.intel_syntax noprefix; {}' | as --{} -o $f && "
                            "objcopy -O binary -j .text $f && cat $f && rm $f",
                            text, 8 * word_size(architecture)));
  const std::vector<uint8_t> bytes(code.begin(), code.end());
  return decode(bytes, rip, architecture).value();
}

Instruction random_instruction(std::mt19937_64& random, Architecture architecture, Address rip) {
  while (true)
    if (auto instruction = decode(random_bytes(random, architecture), rip, architecture))
      return *instruction;
}

}  // namespace ripwalk::x86
