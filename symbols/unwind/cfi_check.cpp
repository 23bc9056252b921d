#include "symbols/unwind/cfi_check.h"

#include <dwarf.h>

#include <optional>
#include <string_view>

namespace ripwalk::symbols {
namespace {

constexpr uint64_t last_register = 255;  // the psABI's numbers end below this
constexpr uint8_t high_bits = 0xc0;

// r: a register, n: another LEB128 number, b: a block after its length, a digit: so many bytes.
std::optional<std::string_view> operands_of(uint8_t opcode) {
  switch (opcode & high_bits ? opcode & high_bits : opcode) {
    case DW_CFA_advance_loc:
    case DW_CFA_restore:
    case DW_CFA_nop:
    case DW_CFA_remember_state:
    case DW_CFA_restore_state: return "";
    case DW_CFA_advance_loc1: return "1";
    case DW_CFA_advance_loc2: return "2";
    case DW_CFA_advance_loc4: return "4";
    case DW_CFA_offset:
    case DW_CFA_def_cfa_offset:
    case DW_CFA_def_cfa_offset_sf:
    case DW_CFA_GNU_args_size: return "n";
    case DW_CFA_restore_extended:
    case DW_CFA_undefined:
    case DW_CFA_same_value:
    case DW_CFA_def_cfa_register: return "r";
    case DW_CFA_register:
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
    case DW_CFA_GNU_negative_offset_extended:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf: return "rn";
    case DW_CFA_def_cfa_expression: return "b";
    case DW_CFA_expression:
    case DW_CFA_val_expression: return "rb";
    default: return std::nullopt;
  }
}

bool take_operand(ByteCursor& bytes, char kind) {
  switch (kind) {
    case 'r': return bytes.take_leb128().value_or(UINT64_MAX) <= last_register;
    case 'n': return bytes.take_leb128().has_value();
    case 'b': return bytes.take_block().has_value();
    default: return bytes.take_bytes(kind - '0').has_value();
  }
}

}  // namespace

bool is_sound_cfi(ByteCursor instructions) {
  while (const auto opcode = instructions.take_number<uint8_t>()) {
    const auto operands = operands_of(*opcode);
    if (!operands) return false;
    for (const char kind : *operands)
      if (!take_operand(instructions, kind)) return false;
  }
  return true;
}

}  // namespace ripwalk::symbols
