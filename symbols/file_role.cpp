#include "symbols/file_role.h"

#include "symbols/binary.h"
#include "symbols/elf/dynamic_tags.h"

namespace ripwalk::symbols {

// glibc's and musl's both export the function at which debuggers wait for libraries.
bool is_dynamic_loader(const LoadedFile& file) {
  return !is_program(file) && file.has_dynamic_name("_dl_debug_state");
}

bool is_program(const LoadedFile& file) {
  const ElfFile& elf = file.binary().file();
  const DynamicTags tags(elf);
  // Older linkers don't set DF_1_PIE.
  return elf.header().e_type == ET_EXEC || (tags[DT_FLAGS_1] & DF_1_PIE) ||
         (elf.segment_of_type(PT_INTERP) && !tags[DT_SONAME]);
}

Address entry_point(const LoadedFile& file) {
  return file.to_runtime({file.binary().file().header().e_entry});
}

}  // namespace ripwalk::symbols
