// What a call of malloc or one of its kin does to the heap, for the tracer and for readers alike.
#pragma once

#include <cstdint>

#include "model/address.h"
#include "model/memory_reader.h"
#include "model/registers.h"

namespace ripwalk {

// Each stands for the functions with the same parameters: `malloc` for operator new too.
enum class Allocator : uint8_t {
  none,
  malloc,
  calloc,
  realloc,
  reallocarray,
  aligned_alloc,
  posix_memalign,
  free,
};

struct AllocatorEffect {
  Address freed;           // 0 if it frees nothing
  AddressRange allocated;  // it starts at 0 if it allocates nothing
};

// A call that has begun. Whatever it calls in turn is a part of it.
struct AllocatorCall {
  // For a thread at the function's first instruction. 32-bit code has its arguments in `memory`.
  static AllocatorCall begin(Allocator kind, Architecture architecture, const Registers& registers,
                             const MemoryReader& memory);

  void see_write(Address address, uint64_t value) {
    if (address == result_slot) stored_result = {value};
  }
  // For when it has returned.
  AllocatorEffect effect(const Registers& registers) const;

  Allocator kind = Allocator::none;
  Address cfa;
  Address old_block;  // that it was given
  uint64_t size = 0;
  Address result_slot;  // posix_memalign's
  Address stored_result;
};

}  // namespace ripwalk
