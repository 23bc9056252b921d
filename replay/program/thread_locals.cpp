#include "replay/program/thread_locals.h"

namespace ripwalk::replay {
namespace {

// glibc's loader keeps a link_map for each library, and exports the places of its fields for
// debuggers. The first fields are those of <link.h>.
class Loader {
 public:
  Loader(const Stage& stage, const MemoryReader& memory, ModuleFiles& files)
      : stage_(stage), memory_(memory), files_(files) {}

  std::optional<uint64_t> word(Address base, int64_t index) const {
    return memory_.read_word(base + index * word_size(stage_.architecture), stage_.architecture);
  }

  std::optional<Address> link_map_of(const Module& module) const {
    constexpr int r_map = 1;
    constexpr int l_addr = 0;
    constexpr int l_next = 3;
    constexpr int most_libraries = 10'000;
    const std::optional<Address> debug = exported("_r_debug");
    Address map{debug ? word(*debug, r_map).value_or(0) : 0};
    for (int count = 0; map.value && count < most_libraries; ++count) {
      if (word(map, l_addr) == module.bias) return map;
      map = {word(map, l_next).value_or(0)};
    }
    return std::nullopt;
  }

  // A field is described by three 32-bit numbers: its bits, its count and its offset.
  std::optional<uint64_t> field(Address map, const std::string& name) const {
    const std::optional<Address> description = exported("_thread_db_link_map_" + name);
    const auto offset = description ? memory_.read_value<uint32_t>(*description + 8) : std::nullopt;
    return offset ? word(map + *offset, 0) : std::nullopt;
  }

 private:
  std::optional<Address> exported(std::string_view name) const {
    for (const MappedModule& mapped : stage_.modules)
      if (const auto& file = files_.find(mapped.module).file)
        if (const std::optional<ElfAddress> address = file->exported(name))
          return Address{address->value + mapped.module.bias};
    return std::nullopt;
  }

  const Stage& stage_;
  const MemoryReader& memory_;
  ModuleFiles& files_;
};

}  // namespace

// The layout is variant II of "ELF Handling For Thread-Local Storage".
std::optional<Address> thread_local_block(const Stage& stage, const MappedModule& mapped,
                                          const RegisterSubset& registers,
                                          const MemoryReader& memory, ModuleFiles& files) {
  const bool is_64_bit = stage.architecture == Architecture::x86_64;
  const Register base = is_64_bit ? Register::fs_base : Register::gs_base;
  const Address thread_pointer{registers.values[base]};
  const auto& file = files.find(mapped.module).file;
  if (!registers.present[index_of(base)] || !thread_pointer.value || !file) return std::nullopt;
  if (&mapped == stage.executable()) return thread_pointer - file->thread_local_distance();

  const Loader loader(stage, memory, files);
  const std::optional<Address> map = loader.link_map_of(mapped.module);
  if (!map) return std::nullopt;
  // Small negative numbers stand for "none", here and in the vector of blocks.
  const uint64_t first_marker = (is_64_bit ? UINT64_MAX : UINT32_MAX) - 1;
  const uint64_t distance = loader.field(*map, "l_tls_offset").value_or(0);
  if (distance != 0 && distance < first_marker) return thread_pointer - distance;

  // Each entry of that vector has two words, and the one before the first holds their number.
  const uint64_t id = loader.field(*map, "l_tls_modid").value_or(0);
  const Address blocks{loader.word(thread_pointer, 1).value_or(0)};
  if (id == 0 || id > loader.word(blocks, -2).value_or(0)) return std::nullopt;
  const uint64_t block = loader.word(blocks, static_cast<int64_t>(2 * id)).value_or(0);
  return block != 0 && block < first_marker ? std::optional(Address{block}) : std::nullopt;
}

}  // namespace ripwalk::replay
