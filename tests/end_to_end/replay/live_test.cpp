// At random steps, gdb shows on the recording what it shows on the live program.
#include <cpuid.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>
#include <regex>
#include <set>

#include "tests/end_to_end/replay/replay.h"
#include "tests/support/same_text.h"

namespace ripwalk::testing {
namespace {

using namespace ::testing;

struct Sample {
  std::string name;
  Words printed;
};

// GDB 13 reads a live process's AVX-512 registers at Intel's offsets, which AMD's differ from.
bool gdb_may_misread_avx512() {
  constexpr unsigned intel_mask_offset = 1088;
  unsigned size = 0, offset = 0, unused = 0;
  __get_cpuid_count(0xd, 5, &size, &offset, &unused, &unused);
  return size != 0 && offset != intel_mask_offset;
}

class AgainstLive : public ReplayTest, public WithParamInterface<Sample> {
 protected:
  static Words looks() {
    Words all = {"echo <<\\n", "bt full",    "info registers", "p $st0",  "p $st7",
                 "p/x $fctrl", "p/x $fstat", "p $mxcsr",       "p $xmm0", "p $xmm1",
                 "p/x $ymm1",  "p/x $ymm15", "p errno"};
    if (!gdb_may_misread_avx512()) all.insert(all.end(), {"p/x $zmm16", "p/x $k1"});
    // In code without debug information, GDB keeps the language of whichever frame it showed last.
    all.emplace_back("set language c++");
    for (const std::string& name : GetParam().printed) all.push_back("p " + name);
    all.emplace_back("echo >>\\n");
    return all;
  }

  static std::string shown_in(const std::string& output) {
    std::string shown;
    bool is_inside = false;
    for (const std::string& line : lines_of(output)) {
      is_inside = line == "<<" || (is_inside && line != ">>");
      // GDB numbers the values that it prints, and /lib is a link to /usr/lib.
      static const std::regex noise(R"(^\$\d+ = |/usr(?=/lib)|\.so[.\d]*)");
      static const std::regex mask_register(R"(k\d +0x.*)");
      if (gdb_may_misread_avx512() && std::regex_match(line, mask_register)) continue;
      if (is_inside) shown += std::regex_replace(line, noise, "") + '\n';
    }
    return shown;
  }
};

TEST_P(AgainstLive, ShowsTheSameFramesRegistersAndValues) {
  const std::string program = fixture("replay/" + GetParam().name);
  record({program});
  cut_into_chunks(20'000);
  const std::vector<TracedStep> all = steps();
  const auto is_entry = [](const TracedStep& step) { return step.loc == "work+0x0"; };
  const size_t first = std::find_if(all.rbegin(), all.rend(), is_entry).base() - all.begin() - 1;
  const size_t end =
      std::find_if(all.begin() + first, all.end(),
                   [](const TracedStep& step) { return step.loc.starts_with("main+"); }) -
      all.begin();
  ASSERT_GT(end, first + 10'000);

  // The kernel's random bytes and malloc's key are all that differs between two runs.
  const Words secrets = matches(
      gdb({"set $p = (long*)$sp + 3",
           "python while int(gdb.parse_and_eval('*$p')) != 25: gdb.execute('set $p = $p + 1')",
           "p/x (long)$p[1]", "p/x *(long long(*)[2])$p[1]", fmt::format("goto {}", first),
           "p/x tcache_key"}),
      R"(\$\d = (.*))");
  ASSERT_EQ(secrets.size(), 3U);
  Words live = {"set startup-with-shell off",
                "unset environment",
                "starti",
                fmt::format("set {{long long[2]}}{} = {}", secrets[0], secrets[1]),
                "tbreak *work",
                "continue",
                fmt::format("set var tcache_key = {}", secrets[2]),
                "tbreak *work",
                "continue"};
  Words replayed;

  std::mt19937_64 random(5);
  std::set<size_t> chosen;
  while (chosen.size() < 12) chosen.insert(first + 1 + random() % (end - first - 1));
  for (size_t previous = first; const size_t step : chosen) {
    const auto earlier =
        std::count_if(all.begin() + previous + 1, all.begin() + step,
                      [&](const TracedStep& other) { return other.rip == all[step].rip; });
    previous = step;
    live = live +
           Words{fmt::format("break *{:#x}", all[step].rip),
                 fmt::format("ignore $bpnum {}", earlier), "continue", "delete"} +
           looks();
    // Only at a breakpoint does GDB show the inlined calls that start at an instruction.
    replayed = replayed +
               Words{fmt::format("goto {}", step + 1), fmt::format("break *{:#x}", all[step].rip),
                     "reverse-continue", "delete"} +
               looks();
  }
  const std::string truth =
      run(Words{"sh", "-c", R"(exec gdb "$@" 2>&1)", "gdb"} + batch(live) + Words{program}).out;
  ASSERT_EQ(matches(truth, "(<<)\n#0 ").size(), chosen.size()) << truth;
  expect_same_text(shown_in(gdb(replayed)), shown_in(truth));
}

INSTANTIATE_TEST_SUITE_P(Replay, AgainstLive,
                         Values(Sample{"sorting", {"items", "total"}},
                                Sample{"sorting_clang", {"items", "total"}},
                                Sample{"containers", {"numbers", "counts", "text"}}),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace ripwalk::testing
