// What the two halves of operation_of() share.
#pragma once

#include <string_view>
#include <vector>

#include "trace/rip/prediction/operation.h"
#include "x86/instruction.h"
#include "x86/operands.h"

namespace ripwalk::trace {

using Operands = std::vector<x86::Operand>;

// The operand's slot. An immediate goes into `op`.
Slot take(Operation& op, const x86::Operand& operand);
// 2 for the w of paddw.
uint8_t size_by_letter(char letter);

// `op` has its shape, and `semantics` only the visible operands.
void recognise_vector(Operation& op, std::string_view mnemonic, const x86::Semantics& semantics);

}  // namespace ripwalk::trace
