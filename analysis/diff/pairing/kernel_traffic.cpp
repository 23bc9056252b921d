#include "analysis/diff/pairing/kernel_traffic.h"

#include <sys/random.h>

namespace ripwalk::analysis::diff {
namespace {

constexpr size_t most_start_bytes = 16 << 10;
constexpr size_t most_ranges = 64;

// glibc's malloc draws a key to spot double frees. It never reaches what malloc returns.
bool draws_malloc_key(const Call& call, Architecture architecture) {
  return call.name == "getrandom" && call.args.size() >= 3 &&
         call.args[1].value == word_size(architecture) && call.args[2].value == GRND_NONBLOCK;
}

}  // namespace

void ByteStream::add(const std::vector<MemoryBlock>& blocks) {
  for (const MemoryBlock& block : blocks) {
    add(block.bytes);
    if (buffers.size() < most_ranges)
      buffers.push_back({block.address, block.address + block.bytes.size()});
  }
}

void ByteStream::add(std::span<const uint8_t> bytes) {
  constexpr uint64_t fnv_prime = 0x100000001b3;
  for (const uint8_t byte : bytes) hash = (hash ^ byte) * fnv_prime + 1;
  size += bytes.size();
  const auto kept = bytes.first(std::min(bytes.size(), most_start_bytes - start.size()));
  start.append(kept.begin(), kept.end());
}

void KernelTraffic::add(const Syscall& syscall, std::optional<Noise> source,
                        Architecture architecture) {
  const Call& call = syscall.call;
  const abi::CallTraits& traits = abi::traits_of(call.name);
  if (mixes_noise_and_data(call.name)) {
    for (const MemoryBlock& block : syscall.writes)
      if (marks.size() < most_ranges)
        add_kernel_marks(call, {block.address, block.address + block.bytes.size()}, marks);
  } else if (source && !draws_malloc_key(call, architecture)) {
    noise = std::max(noise, *source);
    noisy_input.add(syscall.writes);
    if (call.result) noisy_input.add(Datum{call.result->value}.bytes(8));
  } else if (traits.has(abi::CallTraits::reads)) {
    input.add(syscall.writes);
  } else if (traits.has(abi::CallTraits::writes)) {
    output.add(syscall.reads);
  }
}

}  // namespace ripwalk::analysis::diff
