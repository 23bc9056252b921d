#include "symbols/elf/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fmt/format.h>
#include <zlib.h>

#include <filesystem>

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

std::vector<std::string> places_by_id(const std::string& id) {
  if (id.empty()) return {};
  return {fmt::format("{}/.build-id/{}/{}.debug", debug_folder, id.substr(0, 2), id.substr(2))};
}

template <typename IsRight>
std::unique_ptr<ElfFile> open_first(const std::vector<std::string>& places, const std::string& root,
                                    const IsRight& is_right) {
  const auto open_if_right = [&](const std::string& place) {
    std::unique_ptr<ElfFile> found = ElfFile::open(open_regular_file(place));
    return found && is_right(*found) ? std::move(found) : nullptr;
  };
  for (const std::string& place : places) {
    if (auto found = open_if_right(root + place)) return found;
    if (auto found = root.empty() ? nullptr : open_if_right(place)) return found;
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<ElfFile> find_debug_file(const ElfFile& file, const std::string& path,
                                         const std::string& root) {
  const std::string id = file.build_id();
  GElf_Word linked_checksum = 0;
  const char* const link = dwelf_elf_gnu_debuglink(file.handle(), &linked_checksum);

  std::vector<std::string> places = places_by_id(id);
  if (link) {
    const std::string folder = path.substr(0, path.rfind('/') + 1);
    places.push_back(folder + link);
    places.push_back(folder + ".debug/" + link);
    places.push_back(std::string(debug_folder) + folder + link);
  }

  return open_first(places, root, [&](const ElfFile& found) {
    // A link may have the stripped file's own name.
    if (!found.debug_section("info") && !found.section_of_type(SHT_SYMTAB)) return false;
    return id.empty() ? checksum(found.descriptor()) == linked_checksum : found.build_id() == id;
  });
}

std::unique_ptr<ElfFile> find_shared_debug_file(const ElfFile& file, Dwarf* dwarf,
                                                const std::string& root) {
  const char* link = nullptr;
  const void* id_bytes = nullptr;
  const ssize_t id_size = dwelf_dwarf_gnu_debugaltlink(dwarf, &link, &id_bytes);
  const std::string id = build_id_text(id_bytes, id_size);
  if (id.empty()) return nullptr;
  // A relative path starts where the file really is, not at a symbolic link to it.
  std::error_code unknown;
  const std::filesystem::path own_path = std::filesystem::read_symlink(
      fmt::format("/proc/self/fd/{}", file.descriptor().get()), unknown);
  std::vector<std::string> places = places_by_id(id);
  places.push_back(own_path.parent_path() / link);
  return open_first(places, root, [&](const ElfFile& found) { return found.build_id() == id; });
}

}  // namespace ripwalk::symbols
