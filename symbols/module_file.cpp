#include "symbols/module_file.h"

#include <algorithm>

#include "symbols/elf/elf_file.h"
#include "symbols/elf/symbol_table.h"
#include "symbols/elf/thread_locals.h"
#include "symbols/regular_file.h"

namespace ripwalk::symbols {

std::unique_ptr<ModuleFile> ModuleFile::open(const std::string& path) {
  Descriptor descriptor = open_regular_file(path);
  std::unique_ptr<ElfFile> file = descriptor ? ElfFile::open(std::move(descriptor)) : nullptr;
  return file ? std::make_unique<ModuleFile>(std::move(file)) : nullptr;
}

ModuleFile::ModuleFile(std::unique_ptr<ElfFile> file) : file_(std::move(file)) {}
ModuleFile::~ModuleFile() = default;

int ModuleFile::descriptor() const { return file_->descriptor().get(); }

std::string ModuleFile::build_id() const { return file_->build_id(); }

ElfAddress ModuleFile::entry() const { return {file_->header().e_entry}; }

ElfAddress ModuleFile::dynamic_section() const {
  const Section* const section = file_->section_of_type(SHT_DYNAMIC);
  return section ? section->range().start : ElfAddress{};
}

ModuleFile::Table ModuleFile::program_headers() const {
  const GElf_Ehdr& header = file_->header();
  Table table{{}, header.e_phentsize, header.e_phnum};
  for (const GElf_Phdr& segment : file_->segments())
    if (header.e_phoff - segment.p_offset < segment.p_filesz)
      table.address = {segment.p_vaddr + header.e_phoff - segment.p_offset};
  return table;
}

uint64_t ModuleFile::thread_local_distance() const { return thread_local_block_size(*file_); }

std::optional<ElfAddress> ModuleFile::exported(std::string_view name) const {
  std::vector<Symbol> symbols;
  read_symbols(*file_, SHT_DYNSYM, symbols);
  const auto found = std::ranges::find(symbols, name, &Symbol::name);
  return found == symbols.end() ? std::nullopt : std::optional(found->range.start);
}

std::vector<uint8_t> ModuleFile::read_constant(ElfAddress address, size_t size) const {
  for (const GElf_Phdr& segment : file_->segments())
    if (const uint64_t offset = address.value - segment.p_vaddr;
        offset < segment.p_filesz && !(segment.p_flags & PF_W))
      return file_->read(address, std::min(size, segment.p_filesz - offset));
  return {};
}

}  // namespace ripwalk::symbols
