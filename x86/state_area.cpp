#include "x86/state_area.h"

#include "x86/cpu.h"

namespace ripwalk::x86 {
namespace {

constexpr uint64_t compacted_form = uint64_t{1} << 63;

constexpr uint32_t st_offset = 32;
constexpr uint32_t xmm_offset = 160;
constexpr uint32_t header_offset = 512;
constexpr uint32_t header_size = 64;

struct Layout {
  Architecture architecture;
  uint64_t touched = 0;    // components
  uint64_t compacted = 0;  // the components that have a place, or 0 for the standard layout
  bool mxcsr = false;
  uint32_t header_bytes = 0;
};

// 32-bit code has only the first eight vector registers, and PKRU and MPX's two status registers
// fill only part of their places.
uint32_t used_size(uint32_t component, Architecture architecture) {
  enum : uint8_t {
    ymm_high_halves = 2,
    mpx_status = 4,
    zmm_high_halves = 6,
    zmm16_to_31 = 7,
    pkru = 9
  };
  const uint32_t size = this_cpu().components[component].size;
  if (component == pkru) return sizeof(uint32_t);
  if (component == mpx_status) return 2 * sizeof(uint64_t);
  if (architecture == Architecture::x86_64) return size;
  if (component == zmm16_to_31) return 0;
  return component == ymm_high_halves || component == zmm_high_halves ? size / 2 : size;
}

void add_ranges(Address area, const Layout& layout, std::vector<AddressRange>& ranges) {
  if (layout.touched & x87_state) append_range(ranges, area, 24);
  if (layout.mxcsr) append_range(ranges, area + 24, 8);
  if (layout.touched & x87_state) append_range(ranges, area + st_offset, xmm_offset - st_offset);
  if (layout.touched & sse_state)
    append_range(ranges, area + xmm_offset, legacy_area_size(layout.architecture) - xmm_offset);
  append_range(ranges, area + header_offset, layout.header_bytes);

  uint32_t next = header_offset + header_size;
  for (uint32_t i = 2; i < 63; ++i) {
    const StateComponent& component = this_cpu().components[i];
    uint32_t offset = component.offset;
    if (layout.compacted) {
      if (!(layout.compacted >> i & 1)) continue;
      offset = component.aligned ? (next + 63) & ~63U : next;
      next = offset + component.size;
    }
    if (layout.touched >> i & 1)
      append_range(ranges, area + offset, used_size(i, layout.architecture));
  }
}

Port area_part(uint32_t start, uint32_t end) { return {.offset = start, .size = end - start}; }

struct SavedRegister {
  uint64_t component;
  Port reg;
  Port place;
};

// In the order of their places, which have 16 bytes each.
std::vector<SavedRegister> saved_registers(Architecture architecture) {
  std::vector<SavedRegister> saved;
  const auto add = [&](uint64_t component, uint32_t offset, uint32_t count, RegisterPart first) {
    for (uint32_t i = 0; i < count; ++i, offset += 16) {
      const Register reg = first.reg + i;
      const std::string_view name = register_name(reg, first.offset + first.size);
      saved.push_back({component, Port::of({reg, first.offset, first.size, name}),
                       area_part(offset, offset + 16)});
    }
  };
  const uint32_t vectors = (legacy_area_size(architecture) - xmm_offset) / 16;
  add(x87_state, st_offset, 8, {Register::st0, 0, x87_size});
  add(sse_state, xmm_offset, vectors, {Register::vector0, 0, 16});
  add(avx_state, header_offset + header_size, vectors, {Register::vector0, 16, 16});
  return saved;
}

Transfers saving_transfers(Architecture architecture, const Transfer& general, uint64_t asked) {
  Transfers transfers;
  uint32_t next = 0;
  const auto add_general_up_to = [&](uint32_t end) {
    if (next < end) transfers.push_back({general.kind, area_part(next, end), general.from});
  };
  for (const auto& [component, reg, place] : saved_registers(architecture)) {
    if (!(asked & component)) continue;
    add_general_up_to(place.offset);
    transfers.push_back({Transfer::Kind::copy, place, {reg}});
    next = place.offset + place.size;
  }
  add_general_up_to(UINT32_MAX);
  return transfers;
}

}  // namespace

bool has_state_area(const Instruction& instruction) {
  const std::string_view name = instruction.mnemonic.substr(instruction.mnemonic.starts_with('f'));
  return !instruction.memory.empty() && (name.starts_with("xsave") || name.starts_with("xrstor"));
}

Transfers state_area_transfers(const Instruction& instruction, const Transfers& general,
                               uint64_t asked) {
  if (instruction.memory[0].written)
    return saving_transfers(instruction.architecture, general.back(), asked);
  const bool has_avx_state = instruction.mnemonic.starts_with('x');
  Transfers transfers;
  Transfers rest = general;
  for (const auto& [component, reg, place] : saved_registers(instruction.architecture)) {
    if (component == avx_state && !has_avx_state) break;
    if (asked & component) transfers.push_back({Transfer::Kind::copy, reg, {place}});
    for (Transfer& transfer : rest)
      if (transfer.to.is(reg.reg)) transfer.to.mask &= ~reg.mask;
  }
  for (Transfer& transfer : rest)
    if (transfer.to.mask != 0) transfers.push_back(std::move(transfer));
  return transfers;
}

uint32_t legacy_area_size(Architecture architecture) {
  return xmm_offset + 16 * (architecture == Architecture::x86_64 ? 16 : 8);
}

// A component in its initial state may be left unwritten, which the registers can't tell.
void locate_state_area(const MemoryOperand& operand, const Registers& before,
                       const MemoryReader& memory, Footprint& into) {
  const Address area = effective_address(operand, before);
  const uint64_t asked = (before[Register::rdx] << 32 | (before[Register::rax] & 0xffffffff)) &
                         this_cpu().enabled_state;
  const bool is_32_bit = operand.linear_mask == UINT32_MAX;
  Layout layout{.architecture = is_32_bit ? Architecture::x86_32 : Architecture::x86_64,
                .touched = asked,
                .mxcsr = (asked & (sse_state | avx_state)) != 0};
  if (operand.selection.rule == Selection::Rule::saved_state) {
    layout.header_bytes = 8;
    append_range(into.reads, area + header_offset, 8);
    return add_ranges(area, layout, into.writes);
  }
  if (operand.selection.rule == Selection::Rule::compacted_state) {
    layout.header_bytes = 16;
    layout.mxcsr = (asked & sse_state) != 0;
    layout.compacted = asked | compacted_form;
    return add_ranges(area, layout, into.writes);
  }
  const uint64_t form = memory.read_value<uint64_t>(area + header_offset + 8).value_or(0);
  layout.header_bytes = header_size;
  layout.touched &= memory.read_value<uint64_t>(area + header_offset).value_or(0);
  if (form & compacted_form) {
    layout.compacted = form;
    layout.mxcsr = (layout.touched & sse_state) != 0;
  }
  add_ranges(area, layout, into.reads);
}

}  // namespace ripwalk::x86
