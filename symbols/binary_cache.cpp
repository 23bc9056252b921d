#include "symbols/binary_cache.h"

#include <sys/stat.h>

#include <deque>
#include <tuple>

#include "symbols/binary.h"
#include "symbols/loaded_file.h"

namespace ripwalk::symbols {
namespace {

// A file that is rewritten in place keeps its inode.
using FileIdentity = std::tuple<dev_t, ino_t, off_t, time_t, long>;

constexpr uint64_t compared_size = 256;

// The file's bias, if this segment is what is mapped at `start`.
std::optional<uint64_t> bias_by(const GElf_Phdr& segment, Address start, uint64_t offset) {
  const uint64_t first_page = segment.p_offset - segment.p_offset % page_size;
  if (offset < first_page || offset >= segment.p_offset + segment.p_filesz) return std::nullopt;
  return start.value - (segment.p_vaddr - segment.p_offset + offset);
}

// lld and mold let segments share a page of the file, so an offset alone doesn't tell which
// segment is mapped: it is the executable one.
std::optional<uint64_t> bias_of(const ElfFile& file, Address start, uint64_t offset) {
  std::optional<uint64_t> bias;
  for (const GElf_Phdr& segment : file.segments()) {
    const auto candidate = bias_by(segment, start, offset);
    if (candidate && (segment.p_flags & PF_X)) return candidate;
    if (!bias) bias = candidate;
  }
  return bias;
}

bool is_copy_of_code(const ElfFile& file, uint64_t bias, AddressRange copy,
                     const MemoryReader& memory) {
  const ElfRange code =
      file.extent(PF_X).within({{copy.start.value - bias}, {copy.end.value - bias}});
  if (code.empty()) return false;
  const std::vector<uint8_t> original = file.read(code.start, std::min(code.size(), compared_size));
  std::vector<uint8_t> found(original.size());
  found.resize(memory.read({code.start.value + bias}, found));
  return !found.empty() && found == original;
}

std::unique_ptr<Binary> to_binary(std::unique_ptr<ElfFile> file, const std::string& path,
                                  const std::string& root) {
  if (!file || !file->architecture()) return nullptr;
  return std::make_unique<Binary>(std::move(file), path, root);
}

}  // namespace

struct BinaryCache::Contents {
  Binary* open(Mapping& mapping) {
    struct stat status{};
    if (::fstat(mapping.file.get(), &status) != 0 || !S_ISREG(status.st_mode)) return nullptr;
    std::unique_ptr<Binary>& binary = files[{status.st_dev, status.st_ino, status.st_size,
                                             status.st_mtim.tv_sec, status.st_mtim.tv_nsec}];
    if (!binary)
      binary = to_binary(ElfFile::open(std::move(mapping.file)), mapping.path, mapping.root);
    return binary.get();
  }

  const LoadedFile* place(Binary& binary, const std::string& path, uint64_t bias) {
    return &placed.try_emplace({&binary, bias, path}, binary, path, bias).first->second;
  }

  const LoadedFile* place(Binary* binary, const std::string& path, Address start, uint64_t offset) {
    const auto bias = binary ? bias_of(binary->file(), start, offset) : std::nullopt;
    return bias ? place(*binary, path, *bias) : nullptr;
  }

  std::map<FileIdentity, std::unique_ptr<Binary>> files;
  std::map<std::string, std::unique_ptr<Binary>> images;
  std::map<std::tuple<Binary*, uint64_t, std::string>, LoadedFile> placed;
  std::deque<Name> names;
  std::unordered_map<std::string_view, const Name*> names_by_text;
};

BinaryCache::BinaryCache() : contents_(std::make_unique<Contents>()) {}
BinaryCache::~BinaryCache() = default;

const LoadedFile* BinaryCache::load(Mapping mapping) {
  return contents_->place(contents_->open(mapping), mapping.path, mapping.start, mapping.offset);
}

const LoadedFile* BinaryCache::load_copied(Mapping other, AddressRange copy,
                                           const MemoryReader& memory) {
  Binary* const binary = contents_->open(other);
  if (!binary) return nullptr;
  for (const GElf_Phdr& segment : binary->file().segments())
    if (const auto bias = bias_by(segment, other.start, other.offset);
        bias && is_copy_of_code(binary->file(), *bias, copy, memory))
      return contents_->place(*binary, other.path, *bias);
  return nullptr;
}

const LoadedFile* BinaryCache::load_copied_by_entry(Mapping entry, AddressRange copy,
                                                    const MemoryReader& memory) {
  Binary* const binary = contents_->open(entry);
  if (!binary) return nullptr;
  const uint64_t bias = entry.start.value - binary->file().header().e_entry;
  if (!is_copy_of_code(binary->file(), bias, copy, memory)) return nullptr;
  return contents_->place(*binary, entry.path, bias);
}

const LoadedFile* BinaryCache::load(const std::string& name, std::vector<uint8_t> image,
                                    Address start) {
  std::unique_ptr<Binary>& binary = contents_->images[{image.begin(), image.end()}];
  if (!binary) binary = to_binary(ElfFile::open(std::move(image)), name, "");
  return contents_->place(binary.get(), name, start, 0);
}

const Name& BinaryCache::name(std::string_view text) {
  const auto found = contents_->names_by_text.find(text);
  if (found != contents_->names_by_text.end()) return *found->second;
  const auto id = static_cast<uint32_t>(contents_->names.size());
  const Name& added = contents_->names.emplace_back(Name{id, std::string(text)});
  contents_->names_by_text.emplace(added.text, &added);
  return added;
}

}  // namespace ripwalk::symbols
