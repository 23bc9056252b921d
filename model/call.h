// A system call or a folded library call, with its arguments and result.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ripwalk {

// How to read a value. Integers of 32 bits have their upper half cleared.
enum class ArgumentType : uint8_t {
  unknown,
  int32,
  int64,
  size,   // unsigned decimal
  flags,  // hexadecimal
  character,
  float32,
  float64,
  pointer,
  string,
};

struct Argument {
  uint64_t value = 0;
  ArgumentType type = ArgumentType::unknown;
  std::optional<std::string> text;  // the bytes that a string points to, where known
  bool text_cut = false;            // the string goes on past `text`
};

struct Call {
  std::string name;
  std::vector<Argument> args;
  std::optional<Argument> result;  // none if it is void or didn't return
  std::string error;               // a failed system call's errno, as "ENOENT"
  bool unlisted_writes = false;    // the kernel may have written memory that the trace lacks
};

}  // namespace ripwalk
