// What a thread that was found asleep in a futex is waiting for.
#pragma once

#include <optional>
#include <vector>

#include "model/address.h"

namespace ripwalk {

struct Wait {
  enum class Kind : uint8_t { futex, mutex, rwlock, condition, semaphore, join };

  Kind kind = Kind::futex;
  Address address;             // of the lock
  std::vector<uint8_t> bytes;  // of the lock
  // The thread that holds the lock, or is to be joined. One that has ended has only its tid.
  std::optional<ThreadNumber> holder;
  int holder_tid = 0;
  bool has_time_limit = false;
};

}  // namespace ripwalk
