#include "symbols/elf/stand_in.h"

#include <cstring>

namespace ripwalk::symbols {
namespace {

struct Headers {
  Elf64_Ehdr file;
  Elf64_Shdr sections[4];
  char names[24];
};

std::span<const uint8_t> debug_strings_of(const ElfFile* file) {
  const Section* const section = file ? file->section(".debug_str") : nullptr;
  if (!section) return {};
  if (section->header.sh_flags & SHF_COMPRESSED) elf_compress(section->handle, 0, 0);
  return section->bytes();
}

}  // namespace

std::unique_ptr<ElfFile> stand_in_for(const ElfFile* shared) {
  const std::span<const uint8_t> strings = debug_strings_of(shared);
  const Headers headers{
      {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
       .e_shoff = offsetof(Headers, sections),
       .e_shnum = 4,
       .e_shstrndx = 1},
      {{},
       {.sh_type = SHT_STRTAB,
        .sh_offset = offsetof(Headers, names),
        .sh_size = sizeof Headers::names},
       {.sh_name = 1, .sh_type = SHT_PROGBITS, .sh_size = 1},
       {.sh_name = 1 + sizeof ".debug_line",
        .sh_type = SHT_PROGBITS,
        .sh_offset = sizeof(Headers),
        .sh_size = strings.size()}},
      "\0.debug_line\0.debug_str"};
  std::vector<uint8_t> image(sizeof headers + strings.size());
  std::memcpy(image.data(), &headers, sizeof headers);
  std::ranges::copy(strings, image.begin() + sizeof headers);
  return ElfFile::open(std::move(image));
}

}  // namespace ripwalk::symbols
