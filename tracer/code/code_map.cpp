#include "tracer/code/code_map.h"

#include <algorithm>

#include "tracer/burst/layout.h"

namespace ripwalk::tracer {
namespace {

bool is_same_code(const attach::Mapping& a, const attach::Mapping& b) {
  return a.range == b.range && a.inode == b.inode && a.offset == b.offset;
}

}  // namespace

const symbols::LoadedFile* CodeMap::load(pid_t tid, const attach::Mapping& mapping,
                                         const MemoryReader& memory) const {
  if (mapping.path == "[vdso]") {
    std::vector<uint8_t> image(mapping.range.size());
    image.resize(memory.read(mapping.range.start, image));
    return library_->load(mapping.path, std::move(image), mapping.range.start);
  }
  if (mapping.inode == 0) return nullptr;
  return library_->load({attach::open_mapped_file(tid, mapping), mapping.path, mapping.range.start,
                         mapping.offset, attach::foreign_root_of(tid)});
}

CodeMap::Change CodeMap::refresh(pid_t tid, const attach::ProcessMemory& memory) {
  std::vector<attach::Mapping> mappings = memory.mappings(tid);
  if (mappings.empty()) return {};  // it has just died
  std::erase_if(mappings,
                [](const attach::Mapping& mapping) { return mapping.path == burst::area_path; });
  mappings_ = std::move(mappings);

  std::vector<Loaded> code;
  for (const attach::Mapping& mapping : mappings_) {
    if (mapping.path == "[vvar]") kernel_data_ = mapping.range;
    if (mapping.path == "[vvar_vclock]") kernel_data_.end = mapping.range.end;
    if (!mapping.executable) continue;
    const auto known = std::ranges::lower_bound(
        code_, mapping.range.start, {}, [](const Loaded& old) { return old.mapping.range.start; });
    const bool is_known = known != code_.end() && is_same_code(known->mapping, mapping);
    code.push_back({mapping, is_known ? known->file : load(tid, mapping, memory)});
  }
  code_ = std::move(code);

  Change change;
  // A file whose code is made writable for a moment, to be patched, is still there.
  const auto is_still_mapped = [&](const symbols::LoadedFile* file) {
    const attach::Mapping* first = mapping_at(file->module().range.start);
    return std::ranges::find(code_, file, &Loaded::file) != code_.end() ||
           (first && first->path == file->module().path && first->offset == 0);
  };
  for (const symbols::LoadedFile* file : names_.files())
    if (!is_still_mapped(file)) change.removed.push_back(file);
  for (const symbols::LoadedFile* file : change.removed) names_.remove(*file);
  for (const Loaded& loaded : code_)
    if (loaded.file && names_.add(*loaded.file)) change.added.push_back(loaded.file);
  return change;
}

bool CodeMap::concerns(AddressRange range) const {
  const auto overlaps_code = [&](const Loaded& code) { return code.mapping.range.overlaps(range); };
  const auto overlaps_file = [&](auto* file) { return file->module().range.overlaps(range); };
  return std::ranges::any_of(code_, overlaps_code) ||
         std::ranges::any_of(names_.files(), overlaps_file);
}

const attach::Mapping* CodeMap::mapping_at(Address address) const {
  const auto found = std::ranges::upper_bound(
      mappings_, address, {}, [](const attach::Mapping& mapping) { return mapping.range.end; });
  return found != mappings_.end() && found->range.contains(address) ? &*found : nullptr;
}

}  // namespace ripwalk::tracer
