// A site together with what the tracer needs each time it runs.
#pragma once

#include <cstdint>
#include <memory>

#include "abi/functions/prototype.h"
#include "model/site.h"
#include "x86/instruction.h"

namespace ripwalk::symbols {
class LoadedFile;
}

namespace ripwalk::tracer {

// What a site means for the scope. Each thread has a set of these that it is alert to, so that one
// test per instruction finds every change of scope.
using Traits = uint16_t;

namespace trait {
constexpr Traits shown = 1 << 0;
constexpr Traits hidden = 1 << 1;   // it is folded
constexpr Traits skipped = 1 << 2;  // hidden by --skip, along with all that it calls
constexpr Traits unnamed = 1 << 3;  // it has never been shown, so it has no text or names yet
constexpr Traits opens = 1 << 4;    // main, or --from
constexpr Traits closes = 1 << 5;   // --to
constexpr Traits enters = 1 << 6;   // a --function
constexpr Traits main = 1 << 7;
constexpr Traits resolver = 1 << 8;    // of an IFUNC that the scope names
constexpr Traits loads_rsp = 1 << 9;   // of a block, whose instructions are then taken one by one
constexpr Traits allocator = 1 << 10;  // the first instruction of malloc or one of its kin

// Tracing may start at these, and that takes the live process.
constexpr Traits starting = opens | enters;
}  // namespace trait

// The answer to "which variable is this?" from the last time that the site asked.
struct VariableHint {
  AddressRange global_range;
  const Name* global = nullptr;
  const Variable* local = nullptr;
  const Name* local_name = nullptr;
  uint64_t nameless_offset = ~uint64_t{0};  // from the CFA
};

struct KnownSite : Site {
  Traits traits = 0;
  uint16_t general_writes = 0;  // a bit for each general register
  bool changeable = false;      // a store instruction can change it
  bool is_readable = true;      // by the program itself
  bool in_vdso = false;
  bool opens_retpoline = false;
  bool is_stack_operation = false;  // its only memory operand is the slot of a push, pop and so on
  const symbols::LoadedFile* file = nullptr;
  KnownSite* older = nullptr;    // at the same address
  x86::Instruction instruction;  // `written` has only registers that this CPU has
  VariableHint hint;
  mutable std::unique_ptr<abi::CalledFunction>
      callee;  // of the folded calls that start here, or go from here
};

}  // namespace ripwalk::tracer
