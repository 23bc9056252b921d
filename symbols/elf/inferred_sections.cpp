#include "symbols/elf/inferred_sections.h"

#include <dwarf.h>

#include "symbols/byte_cursor.h"
#include "symbols/elf/dynamic_tags.h"
#include "symbols/elf/linkage.h"

namespace ripwalk::symbols {
namespace {

uint32_t add(ElfFile& file, std::string_view name, uint32_t type, ElfRange range,
             Elf_Type entries = ELF_T_BYTE, uint32_t link = 0) {
  return file.add_inferred_section(name,
                                   {.sh_type = type,
                                    .sh_flags = SHF_ALLOC,
                                    .sh_addr = range.start.value,
                                    .sh_size = range.start.value ? range.size() : 0,
                                    .sh_link = link},
                                   entries);
}

void add_segments(ElfFile& file) {
  for (const GElf_Phdr& segment : file.segments()) {
    const uint64_t flags = SHF_ALLOC | (segment.p_flags & PF_X ? SHF_EXECINSTR : 0);
    file.add_inferred_section("LOAD",
                              {.sh_type = SHT_NOBITS,
                               .sh_flags = flags,
                               .sh_addr = segment.p_vaddr,
                               .sh_size = segment.p_memsz},
                              ELF_T_BYTE);
  }
}

// No tag gives the size of the symbols or of their versions, but linkers put another table next.
ElfRange up_to_next_table(const ElfFile& file, const DynamicTags& tags, uint64_t table) {
  ElfRange range{{tags[table]}, file.extent().end};
  for (const uint64_t other :
       {DT_SYMTAB, DT_STRTAB, DT_HASH, DT_GNU_HASH, DT_VERSYM, DT_VERDEF, DT_VERNEED})
    if (tags[other] > tags[table]) range.end = std::min(range.end, {tags[other]});
  return range;
}

void add_dynamic_tables(ElfFile& file, const DynamicTags& tags) {
  const auto sized = [&](uint64_t table, uint64_t size) {
    return ElfRange{{tags[table]}, {tags[table] + tags[size]}};
  };
  const uint32_t strings = add(file, ".dynstr", SHT_STRTAB, sized(DT_STRTAB, DT_STRSZ));
  const uint32_t symbols =
      add(file, ".dynsym", SHT_DYNSYM, up_to_next_table(file, tags, DT_SYMTAB), ELF_T_SYM, strings);
  add(file, ".gnu.version", SHT_GNU_versym, up_to_next_table(file, tags, DT_VERSYM), ELF_T_HALF);
  add(file, ".rela.dyn", SHT_RELA, sized(DT_RELA, DT_RELASZ), ELF_T_RELA, symbols);
  add(file, ".rel.dyn", SHT_REL, sized(DT_REL, DT_RELSZ), ELF_T_REL, symbols);
  if (tags[DT_PLTREL] == DT_RELA)
    add(file, ".rela.plt", SHT_RELA, sized(DT_JMPREL, DT_PLTRELSZ), ELF_T_RELA, symbols);
  else
    add(file, ".rel.plt", SHT_REL, sized(DT_JMPREL, DT_PLTRELSZ), ELF_T_REL, symbols);
}

void add_linkage(ElfFile& file, const DynamicTags& tags) {
  // Only its start matters, which 32-bit stubs count from.
  add(file, ".got.plt", SHT_NOBITS, {{tags[DT_PLTGOT]}, {tags[DT_PLTGOT]}});
  const Linkage linkage(file, SymbolTable({}));
  for (const ElfRange slots : linkage.find_got(file)) add(file, ".got", SHT_NOBITS, slots);
  add(file, ".plt", SHT_PROGBITS, linkage.find_plt(file));
}

// .eh_frame_hdr starts with a version, three encodings and a pointer to .eh_frame, whose end is
// marked in it (Linux Standard Base, "Exception Frames").
void add_eh_frame(ElfFile& file) {
  const GElf_Phdr* const segment = file.segment_of_type(PT_GNU_EH_FRAME);
  if (!segment) return;
  const std::vector<uint8_t> header = file.read({segment->p_vaddr}, 8);
  ByteCursor bytes(header);
  if (!bytes.take({1, DW_EH_PE_pcrel | DW_EH_PE_sdata4}) || !bytes.take_bytes(2)) return;
  const ElfAddress pointer{segment->p_vaddr + bytes.position()};
  const ElfAddress start = pointer + bytes.take_number<int32_t>().value_or(0);
  if (const Section* const home = file.last_section_at(start))
    add(file, ".eh_frame", SHT_PROGBITS, {start, home->range().end});
}

}  // namespace

void infer_sections(ElfFile& file) {
  add_segments(file);
  add_eh_frame(file);
  const DynamicTags tags(file);
  add_dynamic_tables(file, tags);
  add_linkage(file, tags);
}

}  // namespace ripwalk::symbols
