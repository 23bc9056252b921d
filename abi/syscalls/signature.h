// What a system call takes and gives, and the words in which the tables say so.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "model/address.h"
#include "model/call.h"

namespace ripwalk::abi::syscalls {

// A buffer that the kernel both reads and writes is `out`; its old value is what was read.
enum class Direction : uint8_t { in, out };

// The outcomes of a call after which a buffer has been used.
enum class When : uint8_t {
  success,
  positive,
  zero,
  interrupted,
  success_or_interrupted,
  too_big,
  always
};

// How a buffer's extent follows from `size` and from the argument that `count` numbers.
enum class Shape : uint8_t {
  none,
  fixed,     // `size` bytes
  array,     // `count` elements
  stream,    // room for `count` elements, of which the result says how many were used
  prefix,    // room for `size` bytes, of which the result says how many were used
  headed,    // room for `count` bytes, of which the first four say how many were used
  bits,      // `count` bits, in whole words
  measured,  // `count` points to a socklen_t with the room before and the length after
  vector,    // `count` struct iovec
  message,   // a struct msghdr
  messages,  // `count` struct mmsghdr
};

// The size of one of the kernel's types in each ABI.
struct Size {
  uint32_t lp64;
  uint32_t ilp32;
  bool is_time = false;  // the 32-bit ABI's *_time64 calls use the 64-bit form

  constexpr Size(uint32_t both) : lp64(both), ilp32(both) {}
  constexpr Size(uint32_t wide, uint32_t narrow, bool time = false)
      : lp64(wide), ilp32(narrow), is_time(time) {}
  constexpr uint32_t in(Architecture abi) const {
    return abi == Architecture::x86_64 ? lp64 : ilp32;
  }
};

struct Parameter {
  ArgumentType type = ArgumentType::pointer;
  uint64_t mask = UINT64_MAX;  // the bits that the kernel looks at
  Direction direction = Direction::in;
  Shape shape = Shape::none;
  Size size = 1;
  uint8_t count = 0;
  When when = When::success;
};

// A buffer whose address isn't one of the arguments.
struct IndirectBuffer {
  Address address;
  Parameter parameter;
};

enum class Writes : uint8_t {
  listed,
  unlisted,
  as_encoded,  // by an ioctl's number; they count as listed if an ArgumentWatch bears that out
};

struct Signature {
  std::vector<Parameter> parameters;
  Writes writes = Writes::listed;
  ArgumentType result = ArgumentType::int64;
  std::vector<IndirectBuffer> indirect;
};

// A call that isn't in the tables has six raw arguments and may write anywhere.
Signature find_signature(std::string_view name, Architecture abi);

constexpr Parameter integer{ArgumentType::int32, UINT32_MAX};
constexpr Parameter fd = integer;
constexpr Parameter offset{ArgumentType::int64};
constexpr Parameter length{ArgumentType::size};
constexpr Parameter flags{ArgumentType::flags, UINT32_MAX};
constexpr Parameter word{ArgumentType::flags};
constexpr Parameter pointer{ArgumentType::pointer};
constexpr Parameter text{ArgumentType::string};

constexpr Parameter in(Size size) { return {.shape = Shape::fixed, .size = size}; }
constexpr Parameter in(Shape shape, uint8_t count, Size size = 1) {
  return {.shape = shape, .size = size, .count = count};
}
constexpr Parameter out(Size size, When when = When::success) {
  return {.direction = Direction::out, .shape = Shape::fixed, .size = size, .when = when};
}
constexpr Parameter out(Shape shape, uint8_t count, Size size = 1, When when = When::success) {
  return {.direction = Direction::out, .shape = shape, .size = size, .count = count, .when = when};
}

constexpr Size long_size{8, 4};
constexpr Size time_size{16, 8, true};    // struct timespec and struct timeval
constexpr Size timer_size{32, 16, true};  // struct itimerspec and struct itimerval

}  // namespace ripwalk::abi::syscalls
