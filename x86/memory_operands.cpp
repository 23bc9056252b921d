#include <algorithm>

#include "x86/effects.h"
#include "x86/state_area.h"
#include "x86/tiles.h"

namespace ripwalk::x86 {
namespace {

using Rule = Selection::Rule;

uint8_t narrow(uint32_t value) { return static_cast<uint8_t>(value); }

MemoryOperand as_listed(const Decoded& decoded, const ZydisDecodedOperand& operand,
                        Address next_rip) {
  const ZydisDecodedOperandMem& place = operand.mem;
  MemoryOperand memory{.base = full_register(place.base),
                       .index = full_register(place.index),
                       .scale = std::max<uint8_t>(place.scale, 1),
                       .read = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0,
                       .written = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0,
                       .size = operand.size / 8U,
                       .displacement = static_cast<uint64_t>(place.disp.value),
                       .address_mask = low_bits(decoded.address_width),
                       .linear_mask = low_bits(decoded.stack_width)};
  if (ZydisRegisterGetClass(place.base) == ZYDIS_REGCLASS_IP) memory.displacement += next_rip.value;
  if (place.segment == ZYDIS_REGISTER_FS) memory.segment_base = Register::fs_base;
  if (place.segment == ZYDIS_REGISTER_GS) memory.segment_base = Register::gs_base;
  return memory;
}

bool is_stack_slot(const Decoded& decoded, const ZydisDecodedOperand& operand) {
  return decoded.mnemonic != ZYDIS_MNEMONIC_MOVDIR64B &&
         operand.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
         operand.mem.segment == ZYDIS_REGISTER_SS &&
         (full_register(operand.mem.base) == Register::rsp ||
          full_register(operand.mem.base) == Register::rbp);
}

void place_on_stack(const Decoded& decoded, MemoryOperand& memory) {
  memory.implicit_stack = true;
  memory.address_mask = low_bits(decoded.stack_width);
  if (memory.written) memory.displacement = -uint64_t{memory.size};
  // Outside 64-bit mode, a return to the same privilege level pops no rsp and ss.
  if (decoded.opcode == 0xcf && !decoded.is_64_bit()) memory.size = 3 * decoded.operand_width / 8;
}

// With a nesting level, enter also copies the outer frame pointers and pushes its own.
void add_nested_frames(const Decoded& decoded, std::vector<MemoryOperand>& operands) {
  const uint32_t level = decoded.raw.imm[1].value.u % 32;
  if (level == 0) return;
  MemoryOperand& pushed = operands.front();
  const uint32_t slot = pushed.size;
  pushed.size = (level + 1) * slot;
  pushed.displacement = -uint64_t{pushed.size};
  if (level == 1) return;
  const uint32_t copied = (level - 1) * slot;
  operands.push_back({.base = Register::rbp,
                      .read = true,
                      .implicit_stack = true,
                      .size = copied,
                      .displacement = -uint64_t{copied},
                      .address_mask = low_bits(decoded.stack_width)});
}

// The classes without "fault suppression" load their whole operand whatever the mask, since its
// elements don't belong to lanes: permutes, packs, shift counts.
bool loads_by_lane(const Decoded& decoded) {
  switch (decoded.meta.exception_class) {
    case ZYDIS_EXCEPTION_CLASS_E1NF:
    case ZYDIS_EXCEPTION_CLASS_E2NF:
    case ZYDIS_EXCEPTION_CLASS_E3NF:
    case ZYDIS_EXCEPTION_CLASS_E4NF:
    case ZYDIS_EXCEPTION_CLASS_E5NF:
    case ZYDIS_EXCEPTION_CLASS_E6NF:
    case ZYDIS_EXCEPTION_CLASS_E9NF:
    case ZYDIS_EXCEPTION_CLASS_E10NF:
    case ZYDIS_EXCEPTION_CLASS_E11NF: return false;
    default: break;
  }
  return decoded.meta.category != ZYDIS_CATEGORY_CONFLICT ||
         decoded.mnemonic == ZYDIS_MNEMONIC_VPLZCNTD || decoded.mnemonic == ZYDIS_MNEMONIC_VPLZCNTQ;
}

// A broadcast repeats its elements over more lanes than it has elements.
uint32_t lane_count(const Decoded& decoded, const ZydisDecodedOperand& operand) {
  switch (decoded.avx.broadcast.mode) {
    case ZYDIS_BROADCAST_MODE_INVALID: return operand.element_count;
    case ZYDIS_BROADCAST_MODE_1_TO_2: return 2;
    case ZYDIS_BROADCAST_MODE_1_TO_4:
    case ZYDIS_BROADCAST_MODE_2_TO_4: return 4;
    case ZYDIS_BROADCAST_MODE_1_TO_8:
    case ZYDIS_BROADCAST_MODE_2_TO_8:
    case ZYDIS_BROADCAST_MODE_4_TO_8: return 8;
    case ZYDIS_BROADCAST_MODE_1_TO_32: return 32;
    case ZYDIS_BROADCAST_MODE_1_TO_64: return 64;
    default: return 16;
  }
}

// These take no notice of the mask when they load, though Zydis gives them a class that does.
bool mixes_lanes(const Decoded& decoded) {
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_VGF2P8AFFINEQB:
    case ZYDIS_MNEMONIC_VGF2P8AFFINEINVQB:
    case ZYDIS_MNEMONIC_VCVTNE2PS2BF16:
    case ZYDIS_MNEMONIC_VDBPSADBW: return true;
    default: return false;
  }
}

Selection by_write_mask(const Decoded& decoded, const ZydisDecodedOperand& operand) {
  const bool stores = (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
  if (!stores && (!loads_by_lane(decoded) || mixes_lanes(decoded))) return {};
  const bool packs = decoded.meta.category == ZYDIS_CATEGORY_COMPRESS ||
                     decoded.meta.category == ZYDIS_CATEGORY_EXPAND;
  return {.rule = packs ? Rule::packed : Rule::masked,
          .selector = *full_register(decoded.avx.mask.reg),
          .lanes = narrow(lane_count(decoded, operand)),
          .element_size = narrow(operand.element_size / 8)};
}

Selection by_signs(const Decoded& decoded, const ZydisDecodedOperand& operand, uint32_t size) {
  return {.rule = Rule::masked,
          .selector = *full_register(decoded.operand[1].reg.value),
          .lanes = narrow(operand.size / 8 / size),
          .element_size = narrow(size)};
}

Selection by_indices(const Decoded& decoded, const ZydisDecodedOperand& operand) {
  const uint32_t index_size = decoded.opcode & 1 ? 8 : 4;
  const uint32_t element_size = operand.size / 8;
  const ZydisRegister mask =
      decoded.is_masked() ? decoded.avx.mask.reg : decoded.operand[2].reg.value;
  return {.rule = Rule::gathered,
          .selector = *full_register(mask),
          .indices = *full_register(operand.mem.index),
          .lanes = narrow(decoded.avx.vector_length / 8 / std::max(index_size, element_size)),
          .element_size = narrow(element_size),
          .index_size = narrow(index_size)};
}

Selection select(const Decoded& decoded, const ZydisDecodedOperand& operand) {
  if (moves_tile(decoded)) return {.rule = Rule::tile_rows, .tile = narrow(decoded.raw.modrm.reg)};
  if (operand.mem.type == ZYDIS_MEMOP_TYPE_VSIB) return by_indices(decoded, operand);
  if (decoded.is_masked()) return by_write_mask(decoded, operand);
  switch (decoded.mnemonic) {
    case ZYDIS_MNEMONIC_MASKMOVQ:
    case ZYDIS_MNEMONIC_MASKMOVDQU:
    case ZYDIS_MNEMONIC_VMASKMOVDQU: return by_signs(decoded, operand, 1);
    case ZYDIS_MNEMONIC_VMASKMOVPS:
    case ZYDIS_MNEMONIC_VPMASKMOVD: return by_signs(decoded, operand, 4);
    case ZYDIS_MNEMONIC_VMASKMOVPD:
    case ZYDIS_MNEMONIC_VPMASKMOVQ: return by_signs(decoded, operand, 8);
    case ZYDIS_MNEMONIC_XLAT: return {.rule = Rule::table_entry};
    case ZYDIS_MNEMONIC_BT:
    case ZYDIS_MNEMONIC_BTC:
    case ZYDIS_MNEMONIC_BTR:
    case ZYDIS_MNEMONIC_BTS:
      if (decoded.operand[1].type != ZYDIS_OPERAND_TYPE_REGISTER) return {};
      return {.rule = Rule::bit_string, .selector = *full_register(decoded.operand[1].reg.value)};
    case ZYDIS_MNEMONIC_XSAVE:
    case ZYDIS_MNEMONIC_XSAVE64:
    case ZYDIS_MNEMONIC_XSAVEOPT:
    case ZYDIS_MNEMONIC_XSAVEOPT64: return {.rule = Rule::saved_state};
    case ZYDIS_MNEMONIC_XSAVEC:
    case ZYDIS_MNEMONIC_XSAVEC64: return {.rule = Rule::compacted_state};
    case ZYDIS_MNEMONIC_XRSTOR:
    case ZYDIS_MNEMONIC_XRSTOR64: return {.rule = Rule::restored_state};
    default: return {};
  }
}

bool has_legacy_area(const Decoded& decoded) {
  return decoded.mnemonic == ZYDIS_MNEMONIC_FXSAVE || decoded.mnemonic == ZYDIS_MNEMONIC_FXSAVE64 ||
         decoded.mnemonic == ZYDIS_MNEMONIC_FXRSTOR || decoded.mnemonic == ZYDIS_MNEMONIC_FXRSTOR64;
}

MemoryOperand corrected(const Decoded& decoded, const ZydisDecodedOperand& operand,
                        Address next_rip) {
  MemoryOperand memory = as_listed(decoded, operand, next_rip);
  if (is_stack_slot(decoded, operand)) {
    place_on_stack(decoded, memory);
    return memory;
  }
  // The destination's address is worked out after the pop.
  if (decoded.mnemonic == ZYDIS_MNEMONIC_POP && memory.base == Register::rsp)
    memory.displacement += memory.size;
  if (has_legacy_area(decoded))
    memory.size =
        legacy_area_size(decoded.is_64_bit() ? Architecture::x86_64 : Architecture::x86_32);
  if (moves_tile(decoded)) memory.size = max_tile_row_size;
  memory.selection = select(decoded, operand);
  if (memory.selection.rule != Rule::all) memory.extent = Extent::computed;
  if (memory.selection.rule == Rule::gathered) memory.index.reset();
  return memory;
}

MemoryOperand zeroed_cache_line(const Decoded& decoded) {
  return {.base = Register::rax,
          .extent = Extent::computed,
          .written = true,
          .size = 64,
          .address_mask = low_bits(decoded.address_width),
          .selection = {.rule = Rule::cache_line}};
}

}  // namespace

bool moves_tile(const Decoded& decoded) {
  return decoded.mnemonic == ZYDIS_MNEMONIC_TILELOADD ||
         decoded.mnemonic == ZYDIS_MNEMONIC_TILELOADDT1 ||
         decoded.mnemonic == ZYDIS_MNEMONIC_TILESTORED;
}

bool accesses_memory(const Decoded& decoded, const ZydisDecodedOperand& operand) {
  if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.type == ZYDIS_MEMOP_TYPE_AGEN)
    return false;
  if (operand.size == 0) return moves_tile(decoded);
  switch (decoded.meta.category) {
    case ZYDIS_CATEGORY_NOP:
    case ZYDIS_CATEGORY_WIDENOP:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_MPX: return false;  // Linux no longer turns MPX on, so these are nops
    default:
      return decoded.mnemonic != ZYDIS_MNEMONIC_CLFLUSH &&
             decoded.meta.exception_class != ZYDIS_EXCEPTION_CLASS_E12NP;  // gathering prefetches
  }
}

std::vector<MemoryOperand> memory_operands(const Decoded& decoded, Address next_rip) {
  std::vector<MemoryOperand> operands;
  for (const ZydisDecodedOperand& operand : decoded.operands())
    if (accesses_memory(decoded, operand))
      operands.push_back(corrected(decoded, operand, next_rip));
  if (decoded.mnemonic == ZYDIS_MNEMONIC_ENTER) add_nested_frames(decoded, operands);
  if (decoded.mnemonic == ZYDIS_MNEMONIC_CLZERO) operands.push_back(zeroed_cache_line(decoded));
  return operands;
}

}  // namespace ripwalk::x86
