#include "attach/find_program.h"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <optional>

#include "model/error.h"

namespace ripwalk::attach {
namespace {

std::optional<Error> obstacle_to_running(const std::string& path) {
  const auto error = [&](std::string_view cause, Error::Kind kind) {
    return Error(fmt::format("can't run {}: {}", path, cause), kind);
  };
  using enum Error::Kind;
  struct stat file{};
  if (stat(path.c_str(), &file) != 0)
    return errno == ENOENT || errno == ENOTDIR
               ? error("no such file; check the path", program_not_found)
               : error(std::strerror(errno), program_not_runnable);
  if (S_ISDIR(file.st_mode))
    return error("it is a directory; name the program inside it", program_not_runnable);
  if (!S_ISREG(file.st_mode) || eaccess(path.c_str(), X_OK) != 0)
    return error("it is not executable; compile it, or mark it with 'chmod +x'",
                 program_not_runnable);
  return std::nullopt;
}

}  // namespace

std::string find_program(const std::string& name, const char* path) {
  if (name.find('/') != std::string::npos) {
    if (const auto obstacle = obstacle_to_running(name)) throw Error(*obstacle);
    return name;
  }
  const std::string folders = path ? path : "/bin:/usr/bin";
  std::optional<Error> nearest;
  for (size_t start = 0; start <= folders.size() && !name.empty();) {
    const std::string folder = folders.substr(start, folders.find(':', start) - start);
    start += folder.size() + 1;
    std::string file = (folder.empty() ? "." : folder) + '/' + name;
    const auto obstacle = obstacle_to_running(file);
    if (!obstacle) return file;
    if (!nearest && access(file.c_str(), F_OK) == 0) nearest = obstacle;
  }
  if (nearest) throw Error(*nearest);
  const bool is_here = access(name.c_str(), F_OK) == 0;
  throw Error(fmt::format("can't run {}: not found in PATH; {}", name,
                          is_here ? "write ./" + name + " for the file in this folder"
                                  : "check the name, or give its path"),
              Error::Kind::program_not_found);
}

}  // namespace ripwalk::attach
