#include "tracer/determinism/first_core.h"

#include <gtest/gtest.h>
#include <sched.h>

#include <set>
#include <thread>

namespace ripwalk::tracer {
namespace {

// The APIC id differs between the cores of any machine, as a hybrid CPU's caches do.
TEST(FirstCore, AnswersWhereverTheCallerRunsAndLeavesItThere) {
  std::vector<uint32_t> own_ids;
  std::set<uint32_t> answers;
  std::thread([&] {
    for (int core = 0; core < CPU_SETSIZE; ++core) {
      cpu_set_t one{};
      CPU_SET(core, &one);
      if (sched_setaffinity(0, sizeof one, &one) != 0) continue;
      answers.insert(FirstCore().cpuid(1, 0).ebx >> 24);
      EXPECT_EQ(sched_getcpu(), core);
      own_ids.push_back(x86::cpuid(1).ebx >> 24);
    }
  }).join();
  if (own_ids.size() < 2) GTEST_SKIP() << "needs two cores";
  EXPECT_EQ(answers, std::set{own_ids.front()});
}

}  // namespace
}  // namespace ripwalk::tracer
