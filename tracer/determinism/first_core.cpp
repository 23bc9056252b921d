#include "tracer/determinism/first_core.h"

#include <sched.h>

namespace ripwalk::tracer {
namespace {

bool move_to(int core) {
  cpu_set_t cores{};
  CPU_SET(core, &cores);
  return sched_setaffinity(0, sizeof cores, &cores) == 0;
}

x86::CpuidLeaf ask_first_core(uint32_t leaf, uint32_t subleaf) {
  cpu_set_t own{};
  if (sched_getaffinity(0, sizeof own, &own) != 0) return x86::cpuid(leaf, subleaf);
  for (int core = 0; core < CPU_SETSIZE && !move_to(core); ++core) continue;
  const x86::CpuidLeaf answer = x86::cpuid(leaf, subleaf);
  sched_setaffinity(0, sizeof own, &own);
  return answer;
}

}  // namespace

const x86::CpuidLeaf& FirstCore::cpuid(uint32_t leaf, uint32_t subleaf) {
  const auto [known, is_new] = answers_.try_emplace({leaf, subleaf});
  if (is_new) known->second = ask_first_core(leaf, subleaf);
  return known->second;
}

}  // namespace ripwalk::tracer
