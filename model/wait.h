// What a thread that was found asleep in a futex or on a descriptor is waiting for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/address.h"

namespace ripwalk {

struct Wait {
  enum class Kind : uint8_t { futex, mutex, rwlock, condition, semaphore, join, descriptor };

  Kind kind = Kind::futex;
  Address address;             // of the lock
  std::vector<uint8_t> bytes;  // of the lock
  // The thread that holds the lock, or is to be joined. One that has ended has only its tid.
  std::optional<ThreadNumber> holder;
  int holder_tid = 0;
  bool has_time_limit = false;

  // These take the lock's place in a wait on a descriptor.
  std::string syscall;
  int descriptor = 0;
  std::string file;  // as /proc names it: a path, or "pipe:[1234]"
};

}  // namespace ripwalk
