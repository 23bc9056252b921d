#include "symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fmt/ranges.h>

#include <cstring>

#include "symbols/regular_file.h"

namespace ripwalk::symbols {

Elf_Data* Section::data() const {
  Elf_Data* const data = handle ? elf_getdata(handle, nullptr) : contents;
  return data && data->d_buf ? data : nullptr;
}

std::span<const uint8_t> Section::bytes() const {
  const Elf_Data* const found = data();
  if (!found) return {};
  return {static_cast<const uint8_t*>(found->d_buf), found->d_size};
}

std::string build_id_text(const void* id, ssize_t size) {
  if (size <= 0) return {};
  const auto* const bytes = static_cast<const uint8_t*>(id);
  return fmt::format("{:02x}", fmt::join(bytes, bytes + size, ""));
}

std::unique_ptr<ElfFile> ElfFile::open(Descriptor file) {
  elf_version(EV_CURRENT);
  auto result = std::make_unique<ElfFile>();
  result->file_ = std::move(file);
  if (!result->read_headers(elf_begin(result->file_.get(), ELF_C_READ, nullptr))) return nullptr;
  return result;
}

std::unique_ptr<ElfFile> ElfFile::open(std::vector<uint8_t> image) {
  elf_version(EV_CURRENT);
  auto result = std::make_unique<ElfFile>();
  result->image_ = std::move(image);
  auto* const bytes = reinterpret_cast<char*>(result->image_.data());
  if (!result->read_headers(elf_memory(bytes, result->image_.size()))) return nullptr;
  return result;
}

bool ElfFile::read_headers(Elf* elf) {
  elf_.reset(elf);
  if (elf_kind(elf) != ELF_K_ELF || !gelf_getehdr(elf, &header_)) return false;

  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(elf, index, &segment); ++index)
    (segment.p_type == PT_LOAD ? segments_ : other_segments_).push_back(segment);

  size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  for (size_t index = 0; Elf_Scn* const handle = elf_getscn(elf, index); ++index) {
    Section section{.handle = handle};
    if (!gelf_getshdr(handle, &section.header)) break;
    sections_.push_back(section);
  }
  // A table of nothing but the null section is as good as none.
  if (sections_.size() == 1) sections_.clear();
  for (Section& section : sections_) section.name = string(names, section.header.sh_name);
  return true;
}

std::optional<Architecture> ElfFile::architecture() const {
  if (header_.e_ident[EI_DATA] != ELFDATA2LSB) return std::nullopt;
  if (header_.e_machine == EM_X86_64 && is_64_bit()) return Architecture::x86_64;
  if (header_.e_machine == EM_386 && !is_64_bit()) return Architecture::x86_32;
  return std::nullopt;
}

std::string ElfFile::build_id() const {
  const void* id = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(handle(), &id);
  return build_id_text(id, size);
}

uint32_t ElfFile::add_inferred_section(std::string_view name, GElf_Shdr header, Elf_Type entries) {
  Section section{name, header};
  const FilePart part = part_at({header.sh_addr}, header.sh_size);
  if (header.sh_type != SHT_NOBITS && part.size != 0)
    section.contents =
        elf_getdata_rawchunk(handle(), static_cast<int64_t>(part.offset), part.size, entries);
  sections_.push_back(section);
  return sections_.size() - 1;
}

const Section* ElfFile::section(size_t index) const {
  return index < sections_.size() ? &sections_[index] : nullptr;
}

const Section* ElfFile::section(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

const Section* ElfFile::section_of_type(uint32_t type) const {
  const auto found =
      std::ranges::find(sections_, type, [](const Section& each) { return each.header.sh_type; });
  return found == sections_.end() ? nullptr : &*found;
}

const Section* ElfFile::last_section_at(ElfAddress address) const {
  const auto found = std::find_if(sections_.rbegin(), sections_.rend(), [&](const Section& each) {
    return each.range().contains(address);
  });
  return found == sections_.rend() ? nullptr : &*found;
}

const Section* ElfFile::debug_section(std::string_view suffix) const {
  const std::string name = "debug_" + std::string(suffix);
  const Section* const usual = section("." + name);
  return usual ? usual : section(".z" + name);
}

std::string_view ElfFile::string(size_t table, size_t offset) const {
  if (has_section_headers()) {
    const char* const text = elf_strptr(handle(), table, offset);
    return text ? text : "";
  }
  const auto bytes = section(table) ? section(table)->bytes() : std::span<const uint8_t>();
  if (offset >= bytes.size()) return {};
  const auto* const text = reinterpret_cast<const char*>(&bytes[offset]);
  return {text, ::strnlen(text, bytes.size() - offset)};
}

const GElf_Phdr* ElfFile::segment_of_type(uint32_t type) const {
  const auto found = std::ranges::find(other_segments_, type, &GElf_Phdr::p_type);
  return found == other_segments_.end() ? nullptr : &*found;
}

ElfRange ElfFile::extent(uint32_t flags) const {
  ElfRange all{{UINT64_MAX}, {}};
  for (const GElf_Phdr& segment : segments_) {
    if ((segment.p_flags & flags) != flags) continue;
    all.start = std::min(all.start, {segment.p_vaddr});
    all.end = std::max(all.end, {segment.p_vaddr + segment.p_memsz});
  }
  return all.start <= all.end ? all : ElfRange{};
}

bool ElfFile::has_code_at(ElfAddress address) const {
  return std::ranges::any_of(segments_, [&](const GElf_Phdr& segment) {
    return (segment.p_flags & PF_X) && address.value - segment.p_vaddr < segment.p_memsz;
  });
}

ElfFile::FilePart ElfFile::part_at(ElfAddress address, size_t most) const {
  for (const GElf_Phdr& segment : segments_) {
    const uint64_t skipped = address.value - segment.p_vaddr;
    if (skipped < segment.p_filesz)
      return {segment.p_offset + skipped, std::min(most, segment.p_filesz - skipped)};
  }
  return {};
}

std::vector<uint8_t> ElfFile::read(ElfAddress address, size_t size) const {
  const FilePart part = part_at(address, size);
  return read_file(part.offset, part.size);
}

std::optional<uint64_t> ElfFile::read_word(ElfAddress address) const {
  const size_t size = is_64_bit() ? 8 : 4;
  const std::vector<uint8_t> bytes = read(address, size);
  if (bytes.size() < size) return std::nullopt;
  uint64_t word = 0;
  std::memcpy(&word, bytes.data(), size);
  return word;
}

std::vector<uint8_t> ElfFile::read_file(uint64_t offset, size_t size) const {
  const uint64_t total = file_ ? file_size(file_) : image_.size();
  if (offset >= total) return {};
  std::vector<uint8_t> bytes(std::min(size, total - offset));
  if (file_)
    bytes.resize(read_at(file_, offset, bytes));
  else
    std::copy_n(&image_[offset], bytes.size(), bytes.begin());
  return bytes;
}

}  // namespace ripwalk::symbols
