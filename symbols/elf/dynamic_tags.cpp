#include "symbols/elf/dynamic_tags.h"

#include "symbols/byte_cursor.h"

namespace ripwalk::symbols {

DynamicTags::DynamicTags(const ElfFile& file) {
  const GElf_Phdr* const segment = file.segment_of_type(PT_DYNAMIC);
  if (!segment) return;
  const std::vector<uint8_t> entries = file.read({segment->p_vaddr}, segment->p_filesz);
  ByteCursor bytes(entries);
  const auto take_word = [&] {
    return (file.is_64_bit() ? bytes.take_number<int64_t>() : bytes.take_number<uint32_t>())
        .value_or(DT_NULL);
  };
  while (const uint64_t tag = take_word()) values_[tag] = take_word();
}

}  // namespace ripwalk::symbols
