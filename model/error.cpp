#include "model/error.h"

#include <fmt/format.h>

#include <cerrno>
#include <cstring>

namespace ripwalk {

void throw_errno(std::string_view what) {
  throw Error(fmt::format("{}: {}", what, std::strerror(errno)));
}

void throw_broken_invariant(const char* invariant) {
  throw Error(fmt::format("internal error, please report it: expected that {}", invariant));
}

}  // namespace ripwalk
