#include "replay/program/module_files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "analysis/machine/process_state.h"

namespace ripwalk::replay {

std::string outside_path(int descriptor) {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

// It looks at some chunks from all over the trace.
bool ModuleFiles::has_traced_code(const Module& module, const symbols::ModuleFile& file) {
  constexpr size_t most_chunks = 16;
  const size_t count = store_.chunks().size();
  for (size_t chunk = 0; chunk < count; chunk += count / most_chunks + 1)
    for (const Site* site : store_.sites_of(chunk))
      if (module.range.contains(site->rip) && site->function &&
          site->function->module == analysis::file_name_of(module) &&
          !std::ranges::equal(
              site->bytes.span(),
              file.read_constant({site->rip.value - module.bias}, site->bytes.size)))
        return false;
  return true;
}

void ModuleFiles::try_path(const Module& module, const std::string& path, Found& found) {
  std::unique_ptr<symbols::ModuleFile> file =
      found.file ? nullptr : symbols::ModuleFile::open(path);
  if (!file) return;
  if (file->build_id() == module.build_id &&
      (!module.build_id.empty() || has_traced_code(module, *file)))
    found = {Problem::none, std::filesystem::absolute(path), std::move(file)};
  else if (found.problem == Problem::missing)
    found = {Problem::changed, path};
}

const ModuleFiles::Found& ModuleFiles::find(const Module& module) {
  const auto [entry, is_new] = found_.try_emplace({module.path, module.build_id});
  Found& found = entry->second;
  if (!is_new || !module.path.starts_with('/')) return found;
  found.path = module.path;
  try_path(module, module.path, found);
  for (const std::string& folder : folders_) {
    try_path(module, folder + module.path, found);
    try_path(module, fmt::format("{}/{}", folder, analysis::file_name_of(module)), found);
  }
  return found;
}

void ModuleFiles::copy_vdso(const Module& module, const MemoryReader& memory) {
  Found& found = found_[{module.path, module.build_id}];
  if (found.file) return;
  // Its section headers lie after its segment, in the same or the next page.
  std::vector<uint8_t> bytes(round_up_to_pages(std::min<uint64_t>(module.range.size(), 1 << 20)) +
                             page_size);
  bytes.resize(memory.read(module.range.start, bytes));
  if (bytes.size() < module.range.size()) return;
  const int descriptor = copies_.emplace_back().descriptor();
  if (::write(descriptor, bytes.data(), bytes.size()) == std::ssize(bytes))
    try_path(module, outside_path(descriptor), found);
}

}  // namespace ripwalk::replay
