// What an instruction does, in terms that outlast another choice of registers and addresses.
#pragma once

#include "analysis/diff/lines/digest.h"
#include "x86/operands.h"

namespace ripwalk::analysis::diff {

struct Operation {
  enum class Kind : uint8_t {
    upkeep,  // push, pop, ret, jmp, nop
    move,    // between registers and the slots of the frame
    // From here on it does the work of its line, which the other build should do too.
    constant,
    load,
    store,
    computation,
    comparison,
    branch,  // also an indirect jump or call
    call,
  };

  // Addresses in `modules` change with each build, and so are left out of the digests.
  Operation(const Site& site, std::span<const AddressRange> modules);

  bool is_work() const { return kind >= Kind::constant; }

  x86::Semantics semantics;
  Kind kind = Kind::upkeep;
  Digest family = 0;  // the same for instructions that may stand for each other
  Digest shape = 0;   // also its constants, offsets and condition
  Digest form = 0;    // also its registers
};

}  // namespace ripwalk::analysis::diff
