#include "model/allocator.h"

#include <array>

namespace ripwalk {

AllocatorCall AllocatorCall::begin(Allocator kind, Architecture architecture,
                                   const Registers& registers, const MemoryReader& memory) {
  AllocatorCall call{kind, registers.rsp() + word_size(architecture)};
  const auto argument = [&](size_t index) -> uint64_t {
    constexpr std::array passed_in = {Register::rdi, Register::rsi, Register::rdx};
    if (architecture == Architecture::x86_64) return registers[passed_in[index]];
    return memory.read_value<uint32_t>(call.cfa + 4 * index).value_or(0);
  };

  switch (kind) {
    case Allocator::none: break;
    case Allocator::malloc: call.size = argument(0); break;
    case Allocator::calloc: call.size = argument(0) * argument(1); break;
    case Allocator::aligned_alloc: call.size = argument(1); break;
    case Allocator::posix_memalign:
      call.result_slot = {argument(0)};
      call.size = argument(2);
      break;
    case Allocator::realloc:
    case Allocator::reallocarray:
      call.size = argument(1) * (kind == Allocator::realloc ? 1 : argument(2));
      [[fallthrough]];
    case Allocator::free: call.old_block = {argument(0)};
  }
  return call;
}

AllocatorEffect AllocatorCall::effect(const Registers& registers) const {
  if (kind == Allocator::free) return {old_block};
  const Address block = result_slot.value ? stored_result : Address{registers[Register::rax]};
  // A realloc that fails leaves the old block alone, but one to no bytes frees it.
  if (block.value == 0) return {size == 0 ? old_block : Address{}};
  return {old_block, range_at(block, size)};
}

}  // namespace ripwalk
