// A set of signals as the kernel holds it: bit N-1 stands for signal N.
#pragma once

#include <cstdint>

namespace ripwalk::attach {

using SignalSet = uint64_t;

template <typename... Signal>
constexpr SignalSet signal_set(Signal... signals) {
  return ((SignalSet{1} << (signals - 1)) | ...);
}

}  // namespace ripwalk::attach
