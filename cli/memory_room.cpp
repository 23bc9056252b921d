#include "cli/memory_room.h"

#include <sys/resource.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <optional>
#include <string>

#include "attach/proc.h"

namespace ripwalk::cli {
namespace {

namespace fs = std::filesystem;

// From a line such as "MemAvailable:  1024 kB".
std::optional<uint64_t> bytes_in(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);)
    if (line.starts_with(key)) return std::stoull(line.substr(key.size())) << 10;
  return std::nullopt;
}

uint64_t room_under(int resource, std::string_view usage) {
  const uint64_t limit = attach::limit_of(0, resource);
  return limit - std::min(limit, bytes_in("/proc/self/status", usage).value_or(0));
}

// A group's usage counts the page cache, which gives way. So only the limit is of use.
uint64_t group_limit() {
  uint64_t least = UINT64_MAX;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_version_2 = line.starts_with("0::");
    if (!is_version_2 && line.find(":memory:") == std::string::npos) continue;
    fs::path folder = is_version_2 ? "/sys/fs/cgroup" : "/sys/fs/cgroup/memory";
    for (const fs::path& part : fs::path(line.substr(line.find(":/") + 1))) {
      folder /= part.relative_path();
      std::ifstream file(folder / (is_version_2 ? "memory.max" : "memory.limit_in_bytes"));
      if (uint64_t limit = 0; file >> limit) least = std::min(least, limit);
    }
  }
  return least;
}

}  // namespace

uint64_t memory_room() {
  return std::min({bytes_in("/proc/meminfo", "MemAvailable:").value_or(UINT64_MAX), group_limit(),
                   room_under(RLIMIT_AS, "VmSize:"), room_under(RLIMIT_DATA, "VmData:")});
}

}  // namespace ripwalk::cli
