#include "tracer/code/code_map.h"

#include <algorithm>
#include <utility>

#include "attach/proc.h"
#include "tracer/burst/layout.h"

namespace ripwalk::tracer {
namespace {

bool is_same_code(const attach::Mapping& a, const attach::Mapping& b) {
  return a.range == b.range && a.inode == b.inode && a.offset == b.offset;
}

bool can_open(pid_t tid, const attach::Mapping& mapping, const attach::ProcessMemory& memory) {
  return mapping.inode != 0 && memory.absent_pages().can_open(tid, mapping);
}

symbols::Mapping opened(pid_t tid, const attach::Mapping& mapping) {
  return {attach::open_mapped_file(tid, mapping), mapping.path, mapping.range.start, mapping.offset,
          attach::foreign_root_of(tid)};
}

}  // namespace

const symbols::LoadedFile* CodeMap::load(pid_t tid, const attach::Mapping& mapping,
                                         const attach::ProcessMemory& memory) const {
  if (mapping.path == "[vdso]") {
    std::vector<uint8_t> image(mapping.range.size());
    image.resize(memory.read(mapping.range.start, image));
    return binaries_->load(mapping.path, std::move(image), mapping.range.start);
  }
  return can_open(tid, mapping, memory) ? binaries_->load(opened(tid, mapping)) : nullptr;
}

// Code that was moved to huge pages has no file, or one of hugetlbfs. Its own file is still mapped
// beside it, unless all segments were moved (symbols/moved_text).
const symbols::LoadedFile* CodeMap::load_original(pid_t tid, const attach::Mapping& copy,
                                                  const attach::ProcessMemory& memory) const {
  auto above = mappings_.overlapping({copy.range.end, {UINT64_MAX}});
  for (const attach::Mapping* neighbour : {mappings_.at(mappings_.end_before(copy.range.start) - 1),
                                           above.empty() ? nullptr : &above.front()}) {
    if (!neighbour || neighbour->shared || !can_open(tid, *neighbour, memory)) continue;
    if (const auto* file = binaries_->load_copied(opened(tid, *neighbour), copy.range, memory))
      return file;
  }
  if (!copy.range.contains(entry_)) return nullptr;
  return binaries_->load_copied_by_entry({attach::open_executable(tid), attach::executable_of(tid),
                                          entry_, 0, attach::foreign_root_of(tid)},
                                         copy.range, memory);
}

CodeMap::Change CodeMap::refresh(pid_t tid, attach::ProcessMemory& memory) {
  std::vector<attach::Mapping> mappings = memory.mappings(tid);
  if (mappings.empty()) return {};  // it has just died

  Change change;
  std::vector<Loaded> code;
  std::vector<size_t> possible_copies;
  const std::set<uint64_t> was_shared = std::exchange(shared_inodes_, {});
  mappings_ = {};
  for (attach::Mapping& mapping : mappings) {
    if (mapping.path == burst::area_path) continue;
    if (mapping.path == "[vvar]") kernel_data_ = mapping.range;
    if (mapping.path == "[vvar_vclock]") kernel_data_.end = mapping.range.end;
    memory.absent_pages().note_mapping(tid, mapping);
    if (mapping.shared && elf_inodes_.contains(mapping.inode))
      change.has_new_alias |= !was_shared.contains(mapping.inode);
    if (mapping.shared) shared_inodes_.insert(mapping.inode);
    if (mapping.executable) {
      const auto known =
          std::ranges::lower_bound(code_, mapping.range.start, {},
                                   [](const Loaded& old) { return old.mapping.range.start; });
      const bool is_known = known != code_.end() && is_same_code(known->mapping, mapping);
      code.push_back({mapping, is_known ? known->file : load(tid, mapping, memory)});
      if (!is_known && !code.back().file) possible_copies.push_back(code.size() - 1);
      if (!is_known && code.back().file && mapping.inode) elf_inodes_.insert(mapping.inode);
    }
    mappings_.insert(std::move(mapping));
  }
  for (const size_t index : possible_copies)
    code[index].file = load_original(tid, code[index].mapping, memory);
  code_ = std::move(code);

  // A file whose code is made writable for a moment, to be patched, is still there.
  const auto is_still_mapped = [&](const symbols::LoadedFile* file) {
    const attach::Mapping* first = mappings_.at(file->module().range.start);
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

bool CodeMap::add(pid_t tid, attach::ProcessMemory& memory, attach::Mapping mapping) {
  if (mapping.shared && elf_inodes_.contains(mapping.inode)) return false;
  memory.absent_pages().note_mapping(tid, mapping);
  if (mapping.executable && (load(tid, mapping, memory) || load_original(tid, mapping, memory)))
    return false;
  mappings_.insert(std::move(mapping));
  return true;
}

bool CodeMap::overlaps_file(AddressRange range) const {
  return std::ranges::any_of(names_.files(),
                             [&](auto* file) { return file->module().range.overlaps(range); });
}

bool CodeMap::is_changeable(const attach::Mapping& mapping) const {
  if (mapping.writable || mapping.shared) return true;
  // Any file but an ELF file counts, since its shared mappings may come without a refresh.
  return mapping.inode &&
         (shared_inodes_.contains(mapping.inode) || !elf_inodes_.contains(mapping.inode));
}

}  // namespace ripwalk::tracer
