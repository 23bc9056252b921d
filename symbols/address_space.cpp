#include "symbols/address_space.h"

#include <algorithm>

namespace ripwalk::symbols {
namespace {

using Files = std::vector<const LoadedFile*>;

Files::const_iterator first_ending_after(const Files& files, Address address) {
  return std::ranges::partition_point(
      files, [&](const LoadedFile* file) { return file->module().range.end <= address; });
}

}  // namespace

bool AddressSpace::add(const LoadedFile& file) {
  if (std::ranges::count(files_, &file) != 0) return false;
  const AddressRange range = file.module().range;
  std::erase_if(files_, [&](const LoadedFile* old) { return old->module().range.overlaps(range); });
  files_.insert(first_ending_after(files_, range.start), &file);
  return true;
}

void AddressSpace::remove(const LoadedFile& file) { std::erase(files_, &file); }

const LoadedFile* AddressSpace::file_at(Address address) const {
  const auto file = first_ending_after(files_, address);
  return file != files_.end() && (*file)->module().range.contains(address) ? *file : nullptr;
}

void AddressSpace::use_debug_info(const LoadedFile& file) {
  if (detail(file) == Detail::names) detailed_.push_back(&file);
}

Detail AddressSpace::detail(const LoadedFile& file) const {
  return use_ == DebugInfoUse::everywhere || std::ranges::count(detailed_, &file) != 0
             ? Detail::full
             : Detail::names;
}

const Routine* AddressSpace::routine_at(Address address) const {
  const LoadedFile* const file = file_at(address);
  return file ? file->routine_at(address) : nullptr;
}

std::string AddressSpace::name_at(Address address) const {
  const LoadedFile* const file = file_at(address);
  return file ? file->name_at(address) : "";
}

CodeLocation AddressSpace::describe(Address address) const {
  const LoadedFile* const file = file_at(address);
  return file ? file->describe(address, detail(*file)) : CodeLocation{};
}

GlobalSpan AddressSpace::global_at(Address address, Address user) const {
  if (const LoadedFile* const file = file_at(address))
    return file->global_at(address, user, detail(*file));
  const auto next = first_ending_after(files_, address);
  return {nullptr,
          {next == files_.begin() ? Address{} : (*std::prev(next))->module().range.end,
           next == files_.end() ? Address{~uint64_t{0}} : (*next)->module().range.start}};
}

}  // namespace ripwalk::symbols
