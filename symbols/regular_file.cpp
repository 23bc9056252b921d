#include "symbols/regular_file.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace ripwalk::symbols {

Descriptor open_regular_file(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
}

uint64_t file_size(const Descriptor& file) {
  struct stat status{};
  return ::fstat(file.get(), &status) == 0 ? status.st_size : 0;
}

size_t read_at(const Descriptor& file, uint64_t offset, std::span<uint8_t> into) {
  size_t done = 0;
  while (done < into.size()) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        ::pread(file.get(), &into[done], into.size() - done, static_cast<off_t>(offset + done)));
    if (count <= 0) break;
    done += count;
  }
  return done;
}

}  // namespace ripwalk::symbols
