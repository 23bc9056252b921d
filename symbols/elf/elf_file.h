// An ELF file's headers and bytes. The file is read, never mapped, so that it can be truncated
// under us without a SIGBUS.
#pragma once

#include <gelf.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/descriptor.h"
#include "symbols/range_index.h"

namespace ripwalk::symbols {

struct Section {
  std::string_view name;
  GElf_Shdr header{};
  Elf_Scn* handle = nullptr;     // null if the section is inferred
  Elf_Data* contents = nullptr;  // of an inferred one

  ElfRange range() const { return {{header.sh_addr}, {header.sh_addr + header.sh_size}}; }
  bool is_loaded() const { return (header.sh_flags & SHF_ALLOC) != 0; }
  bool is_code() const { return (header.sh_flags & SHF_EXECINSTR) != 0; }
  // Null if it has no bytes in the file, or they can't be read.
  Elf_Data* data() const;
  std::span<const uint8_t> bytes() const;
};

// In hex; empty unless `size`, as libdwelf returns it, is positive.
std::string build_id_text(const void* id, ssize_t size);

class ElfFile {
 public:
  // Null if it isn't ELF.
  static std::unique_ptr<ElfFile> open(Descriptor file);
  static std::unique_ptr<ElfFile> open(std::vector<uint8_t> image);
  std::unique_ptr<ElfFile> in_memory() const { return open(read_file(0, SIZE_MAX)); }

  Elf* handle() const { return elf_.get(); }
  const Descriptor& descriptor() const { return file_; }
  const GElf_Ehdr& header() const { return header_; }
  std::optional<Architecture> architecture() const;
  bool is_64_bit() const { return header_.e_ident[EI_CLASS] == ELFCLASS64; }
  std::string build_id() const;

  bool has_section_headers() const { return !sections_.empty() && sections_.front().handle; }
  // For a file that has none. It gets the bytes at its address, unless it is SHT_NOBITS. Gives its
  // index; pointers to sections become invalid.
  uint32_t add_inferred_section(std::string_view name, GElf_Shdr header, Elf_Type entries);
  std::span<const Section> sections() const { return sections_; }
  const Section* section(size_t index) const;
  const Section* section(std::string_view name) const;
  const Section* section_of_type(uint32_t type) const;
  const Section* last_section_at(ElfAddress address) const;
  const Section* debug_section(std::string_view suffix) const;  // "info" for .debug_info
  std::string_view string(size_t table, size_t offset) const;

  std::span<const GElf_Phdr> segments() const { return segments_; }  // the loaded ones
  const GElf_Phdr* segment_of_type(uint32_t type) const;             // of the others
  ElfRange extent(uint32_t flags = 0) const;  // of the segments that have these PF_ flags
  bool has_code_at(ElfAddress address) const;
  // Up to `size` bytes, as the file has them.
  std::vector<uint8_t> read(ElfAddress address, size_t size) const;
  std::optional<uint64_t> read_word(ElfAddress address) const;

 private:
  struct FilePart {
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  bool read_headers(Elf* elf);
  FilePart part_at(ElfAddress address, size_t most) const;
  std::vector<uint8_t> read_file(uint64_t offset, size_t size) const;

  Descriptor file_;
  std::vector<uint8_t> image_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_{nullptr, elf_end};
  GElf_Ehdr header_{};
  std::vector<Section> sections_;
  std::vector<GElf_Phdr> segments_;
  std::vector<GElf_Phdr> other_segments_;
};

}  // namespace ripwalk::symbols
