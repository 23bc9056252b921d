// The one exception type, for set-up and I/O failures, and invariant checks.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace ripwalk {

// The message is one line that names the cause and, where there is one, the way out.
class Error : public std::runtime_error {
 public:
  enum class Kind { failure, program_not_runnable, program_not_found };

  explicit Error(const std::string& message, Kind kind = Kind::failure)
      : std::runtime_error(message), kind_(kind) {}
  Kind kind() const { return kind_; }

 private:
  Kind kind_;
};

// Throws "<what>: <the text for errno>".
[[noreturn]] void throw_errno(std::string_view what);

[[noreturn]] void throw_broken_invariant(const char* invariant);

// Stays on in release builds. It throws, so that a traced process is still left in good order.
inline void require(bool holds, const char* invariant) {
  if (!holds) [[unlikely]]
    throw_broken_invariant(invariant);
}

}  // namespace ripwalk
