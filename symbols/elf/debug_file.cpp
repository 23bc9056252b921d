#include "symbols/elf/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fmt/format.h>
#include <zlib.h>

#include "symbols/regular_file.h"

namespace ripwalk::symbols {
namespace {

constexpr std::string_view debug_folder = "/usr/lib/debug";

uint32_t checksum(const Descriptor& file) {
  std::vector<uint8_t> block(1 << 20);
  uLong sum = 0;
  for (uint64_t offset = 0, size = file_size(file); offset < size; offset += block.size())
    sum = crc32_z(sum, block.data(), read_at(file, offset, block));
  return sum;
}

}  // namespace

std::unique_ptr<ElfFile> find_debug_file(const ElfFile& file, const std::string& path,
                                         const std::string& root) {
  const std::string id = file.build_id();
  GElf_Word linked_checksum = 0;
  const char* const link = dwelf_elf_gnu_debuglink(file.handle(), &linked_checksum);

  std::vector<std::string> places;
  if (!id.empty())
    places.push_back(
        fmt::format("{}/.build-id/{}/{}.debug", debug_folder, id.substr(0, 2), id.substr(2)));
  if (link) {
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    places.push_back(folder + link);
    places.push_back(folder + ".debug/" + link);
    places.push_back(std::string(debug_folder) + folder + link);
  }

  const auto open_if_right = [&](const std::string& place) -> std::unique_ptr<ElfFile> {
    std::unique_ptr<ElfFile> found = ElfFile::open(open_regular_file(place));
    // A link may have the stripped file's own name.
    if (!found || !(found->debug_section("info") || found->section_of_type(SHT_SYMTAB)))
      return nullptr;
    const bool right =
        id.empty() ? checksum(found->descriptor()) == linked_checksum : found->build_id() == id;
    return right ? std::move(found) : nullptr;
  };
  for (const std::string& place : places) {
    if (auto found = open_if_right(root + place)) return found;
    if (auto found = root.empty() ? nullptr : open_if_right(place)) return found;
  }
  return nullptr;
}

}  // namespace ripwalk::symbols
