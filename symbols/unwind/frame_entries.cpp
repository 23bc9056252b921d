#include "symbols/unwind/frame_entries.h"

#include <dwarf.h>

#include <unordered_map>

#include "symbols/byte_cursor.h"
#include "symbols/unwind/cfi_check.h"

namespace ripwalk::symbols {
namespace {

// Reads a pointer in one of the fixed-size DW_EH_PE formats, which are all that compilers use.
std::optional<int64_t> take_encoded(ByteCursor& bytes, uint8_t encoding, const ElfFile& file) {
  switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
      return file.is_64_bit() ? bytes.take_number<int64_t>() : bytes.take_number<uint32_t>();
    case DW_EH_PE_udata4: return bytes.take_number<uint32_t>();
    case DW_EH_PE_sdata4: return bytes.take_number<int32_t>();
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8: return bytes.take_number<int64_t>();
    default: return std::nullopt;
  }
}

// How a CIE's entries write addresses (Linux Standard Base, "Exception Frames").
uint8_t address_encoding(const Dwarf_CIE& cie, const ElfFile& file) {
  ByteCursor data({cie.augmentation_data, cie.augmentation_data_size});
  for (const char letter : std::string_view(cie.augmentation)) {
    if (letter != 'L' && letter != 'P' && letter != 'R') continue;
    const uint8_t encoding = data.take_number<uint8_t>().value_or(DW_EH_PE_omit);
    if (letter == 'R') return encoding;
    if (letter == 'P') take_encoded(data, encoding, file);
  }
  return DW_EH_PE_absptr;
}

}  // namespace

FrameEntries::FrameEntries(const ElfFile& program, const Section* section)
    : program_(program), section_(section) {
  if (!section) return;
  std::vector<RangeIndex<Entry>::Entry> entries;
  std::unordered_map<Dwarf_Off, uint8_t> encodings;
  for (Dwarf_Off offset = 0, next = 0; const auto entry = take_entry(next); offset = next) {
    if (dwarf_cfi_cie_p(&*entry)) {
      encodings[offset] = address_encoding(entry->cie, program);
      continue;
    }
    const Dwarf_FDE& fde = entry->fde;
    const auto encoding = encodings.find(fde.CIE_pointer);
    if (encoding == encodings.end() || fde.end < fde.start) continue;
    ByteCursor bytes({fde.start, fde.end});
    const auto start = take_encoded(bytes, encoding->second, program);
    const auto size = take_encoded(bytes, encoding->second, program);
    if (!start || !size) continue;
    const ElfAddress field = section->range().start + (fde.start - section->bytes().data());
    const ElfAddress first =
        ((encoding->second & 0x70) == DW_EH_PE_pcrel ? field : ElfAddress{}) + *start;
    const ElfRange code{first, first + *size};
    if (program.has_code_at(first)) entries.push_back({code, {code, offset}});
  }
  index_ = RangeIndex<Entry>(entries);
}

bool FrameEntries::is_sound(const Entry& entry) const {
  const auto read = [&](Dwarf_Off offset) { return take_entry(offset).value(); };
  const Dwarf_FDE fde = read(entry.offset).fde;
  const Dwarf_CIE cie = read(fde.CIE_pointer).cie;
  ByteCursor body({fde.start, fde.end});
  const uint8_t encoding = address_encoding(cie, program_);
  for (int field = 0; field < 2; ++field) take_encoded(body, encoding, program_);
  if (cie.augmentation[0] == 'z') body.take_block();
  return is_sound_cfi(ByteCursor({cie.initial_instructions, cie.initial_instructions_end})) &&
         is_sound_cfi(body);
}

std::optional<Dwarf_CFI_Entry> FrameEntries::take_entry(Dwarf_Off& offset) const {
  Elf_Data* const data = section_->data();
  const bool is_eh_frame = section_->name == ".eh_frame";
  const Dwarf_Off start = offset;
  Dwarf_CFI_Entry entry{};
  if (!data ||
      dwarf_next_cfi(program_.header().e_ident, data, is_eh_frame, start, &offset, &entry) != 0 ||
      offset <= start)
    return std::nullopt;
  return entry;
}

}  // namespace ripwalk::symbols
