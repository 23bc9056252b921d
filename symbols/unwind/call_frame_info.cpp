#include "symbols/unwind/call_frame_info.h"

#include <cstdlib>
#include <unordered_map>

#include "symbols/code_bytes.h"
#include "symbols/dwarf/die.h"
#include "symbols/unwind/cfi_check.h"

namespace ripwalk::symbols {
namespace {

// Reads a pointer in one of the fixed-size DW_EH_PE formats, which are all that compilers use.
std::optional<int64_t> take_encoded(CodeBytes& bytes, uint8_t encoding, const ElfFile& file) {
  switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
      return file.is_64_bit() ? bytes.take_with<int64_t>({}) : bytes.take_with<uint32_t>({});
    case DW_EH_PE_udata4: return bytes.take_with<uint32_t>({});
    case DW_EH_PE_sdata4: return bytes.take_with<int32_t>({});
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8: return bytes.take_with<int64_t>({});
    default: return std::nullopt;
  }
}

// How a CIE's entries write addresses (Linux Standard Base, "Exception Frames").
uint8_t address_encoding(const Dwarf_CIE& cie, const ElfFile& file) {
  CodeBytes data({cie.augmentation_data, cie.augmentation_data_size});
  for (const char letter : std::string_view(cie.augmentation)) {
    if (letter != 'L' && letter != 'P' && letter != 'R') continue;
    const uint8_t encoding = data.take_with<uint8_t>({}).value_or(DW_EH_PE_omit);
    if (letter == 'R') return encoding;
    if (letter == 'P') take_encoded(data, encoding, file);
  }
  return DW_EH_PE_absptr;
}

RangeIndex<CallFrameInfo::Entry> read_entries(const ElfFile& file, const Section& section) {
  Elf_Data* const data = section.data();
  if (!data) return {};
  std::vector<RangeIndex<CallFrameInfo::Entry>::Entry> entries;
  std::unordered_map<Dwarf_Off, uint8_t> encodings;
  Dwarf_CFI_Entry entry;
  for (Dwarf_Off offset = 0, next = 0;
       dwarf_next_cfi(file.header().e_ident, data, true, offset, &next, &entry) == 0 &&
       next > offset;
       offset = next) {
    if (dwarf_cfi_cie_p(&entry)) {
      encodings[offset] = address_encoding(entry.cie, file);
      continue;
    }
    const auto encoding = encodings.find(entry.fde.CIE_pointer);
    if (encoding == encodings.end() || entry.fde.end < entry.fde.start) continue;
    CodeBytes bytes({entry.fde.start, entry.fde.end});
    const auto start = take_encoded(bytes, encoding->second, file);
    const auto size = take_encoded(bytes, encoding->second, file);
    if (!start || !size) continue;
    const ElfAddress field =
        section.range().start + (entry.fde.start - static_cast<const uint8_t*>(data->d_buf));
    const ElfAddress first =
        ((encoding->second & 0x70) == DW_EH_PE_pcrel ? field : ElfAddress{}) + *start;
    const ElfRange code{first, first + *size};
    if (file.has_code_at(first)) entries.push_back({code, {code, offset}});
  }
  return RangeIndex<CallFrameInfo::Entry>(entries);
}

bool is_sound_entry(const ElfFile& file, const Section& section, Dwarf_Off offset) {
  const auto read = [&](Dwarf_Off at) {
    Dwarf_CFI_Entry entry{};
    dwarf_next_cfi(file.header().e_ident, section.data(), true, at, &at, &entry);
    return entry;
  };
  const Dwarf_FDE fde = read(offset).fde;
  const Dwarf_CIE cie = read(fde.CIE_pointer).cie;
  const std::span<const uint8_t> body(fde.start, fde.end);
  CodeBytes range(body);
  for (int field = 0; field < 2; ++field) take_encoded(range, address_encoding(cie, file), file);
  return is_sound_cfi({cie.initial_instructions, cie.initial_instructions_end}) &&
         is_sound_cfi(after_augmentation(body.subspan(range.position()), cie));
}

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

}  // namespace

CallFrameInfo::CallFrameInfo(const ElfFile& file, std::function<Dwarf_CFI*()> debug_frame)
    : file_(file),
      architecture_(*file.architecture()),
      section_(file.section(".eh_frame")),
      eh_frame_(dwarf_getcfi_elf(file.handle()), dwarf_cfi_end),
      debug_frame_(std::move(debug_frame)) {}

std::optional<CallFrameInfo::Row> CallFrameInfo::row_at(ElfAddress address) const {
  const Entry* const entry = entries().find(address);
  if (entry && !is_sound_entry(file_, *section_, entry->offset)) return std::nullopt;
  Dwarf_Frame* frame = nullptr;
  if (dwarf_cfi_addrframe(eh_frame_.get(), address.value, &frame) != 0 &&
      dwarf_cfi_addrframe(debug_frame_(), address.value, &frame) != 0)
    return std::nullopt;
  const std::unique_ptr<Dwarf_Frame, void (*)(void*)> owned(frame, std::free);
  Row row;
  const int return_column = dwarf_frame_info(frame, nullptr, &row.end.value, &row.is_signal_frame);
  row.rule = to_rule(frame, return_column, architecture_);
  return row;
}

const RangeIndex<CallFrameInfo::Entry>& CallFrameInfo::entries() const {
  if (!entries_) entries_ = section_ ? read_entries(file_, *section_) : RangeIndex<Entry>();
  return *entries_;
}

}  // namespace ripwalk::symbols
