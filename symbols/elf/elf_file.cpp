#include "symbols/elf/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fmt/ranges.h>

#include <cstring>

#include "symbols/regular_file.h"

namespace ripwalk::symbols {

Elf_Data* Section::data() const {
  Elf_Data* const data = elf_getdata(handle, nullptr);
  return data && data->d_buf ? data : nullptr;
}

std::span<const uint8_t> Section::bytes() const {
  const Elf_Data* const found = data();
  if (!found) return {};
  return {static_cast<const uint8_t*>(found->d_buf), found->d_size};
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
  for (int index = 0; gelf_getphdr(elf, index, &segment); ++index) {
    if (segment.p_type == PT_LOAD) segments_.push_back(segment);
    if (segment.p_type == PT_TLS) thread_locals_ = segment;
    if (segment.p_type == PT_GNU_EH_FRAME) has_eh_frame_segment_ = true;
  }

  size_t names = 0;
  elf_getshdrstrndx(elf, &names);
  for (size_t index = 0; Elf_Scn* const handle = elf_getscn(elf, index); ++index) {
    Section section{.handle = handle};
    if (!gelf_getshdr(handle, &section.header)) break;
    section.name = string(names, section.header.sh_name);
    sections_.push_back(section);
  }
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
  if (size <= 0) return {};
  const auto* const bytes = static_cast<const uint8_t*>(id);
  return fmt::format("{:02x}", fmt::join(bytes, bytes + size, ""));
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

const Section* ElfFile::debug_section(std::string_view suffix) const {
  const std::string name = "debug_" + std::string(suffix);
  const Section* const usual = section("." + name);
  return usual ? usual : section(".z" + name);
}

std::string_view ElfFile::string(size_t table, size_t offset) const {
  const char* const text = elf_strptr(handle(), table, offset);
  return text ? text : "";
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

std::vector<uint8_t> ElfFile::read(ElfAddress address, size_t size) const {
  for (const GElf_Phdr& segment : segments_) {
    const uint64_t skipped = address.value - segment.p_vaddr;
    if (skipped < segment.p_filesz)
      return read_file(segment.p_offset + skipped, std::min(size, segment.p_filesz - skipped));
  }
  return {};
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
