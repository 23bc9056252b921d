#include "attach/mappings.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <array>

#include "attach/proc_file.h"

namespace ripwalk::attach {
namespace {

dev_t parse_device(std::string_view text, int base) {
  const uint64_t major_number = parse_number(take(text, ':'), base);
  return makedev(major_number, parse_number(text, base));
}

Mapping parse_mapping(std::string_view line) {
  Mapping mapping;
  mapping.range.start = {parse_number(take(line, '-'), 16)};
  mapping.range.end = {parse_number(take(line, ' '), 16)};
  const std::string_view access = take(line, ' ');
  mapping.readable = access.starts_with('r');
  mapping.writable = access.find('w') != std::string_view::npos;
  mapping.executable = access.find('x') != std::string_view::npos;
  mapping.shared = access.ends_with('s');
  mapping.offset = parse_number(take(line, ' '), 16);
  mapping.device = parse_device(take(line, ' '), 16);
  mapping.inode = parse_number(take(line, ' '));
  mapping.path = true_path(without_indent(line), mapping.inode);
  return mapping;
}

}  // namespace

std::vector<Mapping> mappings_of(pid_t tid) { return mappings_in(open_maps(tid)); }

Descriptor open_maps(pid_t tid) {
  return Descriptor(open(proc_path(tid, "maps").c_str(), O_RDONLY | O_CLOEXEC));
}

std::vector<Mapping> mappings_in(const Descriptor& maps) {
  const ProcFile file(maps);
  std::vector<Mapping> mappings;
  for (std::string_view rest = file.text(); !rest.empty();)
    mappings.push_back(parse_mapping(take(rest, '\n')));
  return mappings;
}

std::optional<Mapping> mapping_of_descriptor(pid_t tid, int descriptor) {
  const std::string link = descriptor_path(tid, descriptor);
  const std::string path = read_link(link);
  const auto file = cached_status_of(link);
  if (path.empty() || !file) return std::nullopt;
  return Mapping{.device = makedev(file->stx_dev_major, file->stx_dev_minor),
                 .inode = file->stx_ino,
                 .path = true_path(path, file->stx_ino)};
}

Descriptor open_mapped_file(pid_t tid, const Mapping& mapping) {
  // map_files always finds it, but takes a capability that few users have.
  const std::string exact = proc_path(
      tid, fmt::format("map_files/{:x}-{:x}", mapping.range.start.value, mapping.range.end.value));
  for (const std::string& path :
       {exact, proc_path(tid, "root") + mapping.path, mapping.path, proc_path(tid, "exe")}) {
    struct stat file{};
    if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) continue;
    if (path != exact && file.st_ino != mapping.inode) continue;
    if (Descriptor opened(open(path.c_str(), O_RDONLY | O_CLOEXEC)); opened) return opened;
  }
  return {};
}

Descriptor open_executable(pid_t tid) {
  return Descriptor(open(proc_path(tid, "exe").c_str(), O_RDONLY | O_CLOEXEC));
}

bool is_remote_device(pid_t tid, dev_t device) {
  constexpr std::array<std::string_view, 8> remote_types = {"fuse", "virtiofs", "nfs",  "cifs",
                                                            "smb3", "9p",       "ceph", "afs"};
  // proc(5): the device is a line's third field, and the type follows a lone dash.
  const ProcFile mounts(tid, "mountinfo");
  for (std::string_view rest = mounts.text(); !rest.empty();) {
    std::string_view line = take(rest, '\n');
    take(line, ' ');
    take(line, ' ');
    if (parse_device(take(line, ' '), 10) != device) continue;
    const std::string_view type = line.substr(line.find(" - ") + 3);
    return std::ranges::any_of(remote_types, [&](auto remote) { return type.starts_with(remote); });
  }
  return false;
}

}  // namespace ripwalk::attach
