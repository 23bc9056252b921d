#include "symbols/dwarf/mapped_files.h"

#include <sys/mman.h>

#include <cstring>

namespace ripwalk::symbols {

void MappedFiles::detach(Dwarf* opened_by_libdw) {
  if (!opened_by_libdw || !detached_.insert(opened_by_libdw).second) return;
  size_t size = 0;
  char* const mapped = elf_rawfile(dwarf_getelf(opened_by_libdw), &size);
  if (!mapped) return;
  void* const copy =
      ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED) return;
  std::memcpy(copy, mapped, size);
  // libelf unmaps the copy in the end, taking it for the file.
  if (::mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, mapped) == MAP_FAILED)
    ::munmap(copy, size);
}

}  // namespace ripwalk::symbols
