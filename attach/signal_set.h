// A set of signals as the kernel holds it: bit N-1 stands for signal N.
#pragma once

#include <csignal>
#include <cstdint>

namespace ripwalk::attach {

using SignalSet = uint64_t;

template <typename... Signal>
constexpr SignalSet signal_set(Signal... signals) {
  return ((SignalSet{1} << (signals - 1)) | ...);
}

// Whether the CPU raised it at an instruction of this very thread.
inline bool is_exception(const siginfo_t& info) {
  const bool is_memory_notice = info.si_signo == SIGBUS && info.si_code == BUS_MCEERR_AO;
  return info.si_code > 0 && !is_memory_notice &&
         (signal_set(info.si_signo) & signal_set(SIGTRAP, SIGSEGV, SIGBUS, SIGFPE, SIGILL));
}

}  // namespace ripwalk::attach
