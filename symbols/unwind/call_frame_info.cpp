#include "symbols/unwind/call_frame_info.h"

#include <cstdlib>

#include "symbols/dwarf/die.h"

namespace ripwalk::symbols {
namespace {

enum class Yields { value, address };

std::optional<Formula> to_formula(std::span<const Dwarf_Op> expression, Yields yields,
                                  Architecture architecture) {
  Formula formula;
  const auto start_from = [&](uint64_t number, uint64_t offset) {
    formula = {dwarf_register(number, architecture), static_cast<int64_t>(offset)};
    return formula.base && is_general(*formula.base);
  };
  for (const Dwarf_Op& operation : expression) {
    const uint8_t atom = operation.atom;
    if (atom == DW_OP_stack_value || atom == DW_OP_regx) yields = Yields::value;
    if (atom == DW_OP_stack_value || atom == DW_OP_call_frame_cfa) continue;
    if (formula.load) return std::nullopt;
    if (atom == DW_OP_plus_uconst) {
      formula.offset = static_cast<int64_t>(formula.offset + operation.number);
    } else if (atom == DW_OP_deref) {
      formula.load = true;
    } else if (atom == DW_OP_bregx || atom == DW_OP_regx) {
      if (!start_from(operation.number, atom == DW_OP_bregx ? operation.number2 : 0))
        return std::nullopt;
    } else if (atom < DW_OP_breg0 || !start_from(atom - DW_OP_breg0, operation.number)) {
      return std::nullopt;
    }
  }
  if (yields == Yields::address && std::exchange(formula.load, true)) return std::nullopt;
  return formula;
}

std::optional<FrameRule> to_rule(Dwarf_Frame* frame, int return_column, Architecture architecture) {
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_frame_cfa(frame, &operations, &count) != 0) return std::nullopt;
  const auto cfa = to_formula({operations, count}, Yields::value, architecture);
  if (!cfa || !cfa->base) return std::nullopt;

  FrameRule rule{.cfa = *cfa};
  const int last_column = architecture == Architecture::x86_64 ? 16 : 8;
  if (return_column != last_column) return std::nullopt;
  for (int column = 0; column <= last_column; ++column) {
    Dwarf_Op room[3];
    if (dwarf_frame_register(frame, column, room, &operations, &count) != 0) return std::nullopt;
    if (count == 0) continue;  // unchanged or undefined
    const auto value = to_formula({operations, count}, Yields::address, architecture);
    if (!value) return std::nullopt;
    if (column == return_column)
      rule.return_address = value;
    else if (const Register reg = *dwarf_register(column, architecture);
             reg != Register::rsp || value != Formula{})
      rule.restored.push_back({reg, *value});
  }
  return rule;
}

// Without the section, libdw has libelf load the whole file to find the segment, and libelf then
// never frees the sections that it had read. A file that is in memory from the start loses none.
std::unique_ptr<ElfFile> copy_for_libdw(const ElfFile& file) {
  const bool has_section = file.has_section_headers() && file.section(".eh_frame");
  return !has_section && file.segment_of_type(PT_GNU_EH_FRAME) ? file.in_memory() : nullptr;
}

}  // namespace

CallFrameInfo::CallFrameInfo(const ElfFile& file, std::function<DebugFrame()> open_debug_frame)
    : file_(file),
      architecture_(*file.architecture()),
      section_(file.section(".eh_frame")),
      copy_(copy_for_libdw(file)),
      eh_frame_(dwarf_getcfi_elf((copy_ ? *copy_ : file).handle()), dwarf_cfi_end),
      open_debug_frame_(std::move(open_debug_frame)) {}

std::optional<CallFrameInfo::Row> CallFrameInfo::row_at(ElfAddress address) const {
  if (const Entry* const entry = entries().find(address); entry && !entries_->is_sound(*entry))
    return std::nullopt;
  if (auto row = read_row(eh_frame_.get(), address)) return row;

  if (!debug_entries_) {
    const DebugFrame opened = open_debug_frame_();
    debug_frame_ = opened.rules;
    debug_entries_.emplace(file_, opened.section);
  }
  const Entry* const entry = debug_entries_->index().find(address);
  return entry && debug_entries_->is_sound(*entry) ? read_row(debug_frame_, address) : std::nullopt;
}

std::optional<CallFrameInfo::Row> CallFrameInfo::read_row(Dwarf_CFI* rules,
                                                          ElfAddress address) const {
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(rules, address.value, &frame) != 0) return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owned(frame, std::free);
  Row row;
  const int return_column = dwarf_frame_info(frame, nullptr, &row.end.value, &row.is_signal_frame);
  row.rule = to_rule(frame, return_column, architecture_);
  return row;
}

const RangeIndex<CallFrameInfo::Entry>& CallFrameInfo::entries() const {
  if (!entries_) entries_.emplace(file_, section_);
  return entries_->index();
}

}  // namespace ripwalk::symbols
