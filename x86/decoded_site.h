// A site's instruction, for the analyses and views, which know sites and not bytes.
#pragma once

#include "x86/operands.h"

namespace ripwalk::x86 {

// Make one when a site is first seen, and keep what follows from it in a SiteTable. If the bytes
// are no instruction, it has no mnemonic, operands or effects.
struct DecodedSite {
  explicit DecodedSite(const Site& of) : site(of) {
    if (auto decoded = decode(of.bytes.span(), of.rip, of.architecture)) {
      instruction = std::move(*decoded);
      semantics = describe(instruction);
    }
  }

  bool is_valid() const { return !instruction.mnemonic.empty(); }

  const Site& site;
  Instruction instruction;
  Semantics semantics;
};

}  // namespace ripwalk::x86
