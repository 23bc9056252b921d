// The protocol numbers signals as GDB does, which differs from Linux for some.
#pragma once

#include <array>

namespace ripwalk::replay {

inline int gdb_signal_of(int linux_signal) {
  constexpr int unknown = 143;
  constexpr std::array classic = {0,  1,  2,  3,  4,  5,       6,  10, 8,  9,  30,
                                  11, 31, 13, 14, 15, unknown, 20, 19, 17, 18, 21,
                                  22, 16, 24, 25, 26, 27,      28, 23, 32, 12};
  if (linux_signal < 0 || linux_signal > 64) return unknown;
  if (linux_signal < 32) return classic[linux_signal];
  return linux_signal == 32 ? 77 : linux_signal == 64 ? 78 : linux_signal + 12;
}

}  // namespace ripwalk::replay
