#include "symbols/elf/thread_locals.h"

namespace ripwalk::symbols {

uint64_t thread_local_block_size(const ElfFile& file) {
  const GElf_Phdr* const block = file.segment_of_type(PT_TLS);
  if (!block) return 0;
  return block->p_memsz +
         -(block->p_vaddr + block->p_memsz) % std::max<uint64_t>(block->p_align, 1);
}

ThreadLocals::ThreadLocals(const ElfFile& file) : block_size_(thread_local_block_size(file)) {
  const Section* const table = file.section_of_type(SHT_SYMTAB);
  if (block_size_ == 0 || !table) return;
  std::vector<RangeIndex<Variable>::Entry> variables;
  Elf_Data* const entries = table->data();
  GElf_Sym entry;
  for (int index = 0; gelf_getsym(entries, index, &entry); ++index) {
    const std::string_view symbol = GELF_ST_TYPE(entry.st_info) == STT_TLS
                                        ? file.string(table->header.sh_link, entry.st_name)
                                        : "";
    if (!symbol.empty() && entry.st_shndx != SHN_UNDEF)
      variables.push_back({{{entry.st_value}, {entry.st_value + entry.st_size}},
                           {symbol, block_size_ - entry.st_value, entry.st_size}});
  }
  variables_ = RangeIndex<Variable>(variables);
}

}  // namespace ripwalk::symbols
