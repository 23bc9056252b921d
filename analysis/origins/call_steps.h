// Which step made a call that is reported only later, as a folded call is.
#pragma once

#include <map>
#include <unordered_map>

#include "abi/names/clones.h"
#include "analysis/machine/thread_state.h"
#include "analysis/origins/link.h"

namespace ripwalk::analysis {

class CallSteps {
 public:
  // Jumps to other functions count too, except those of stubs.
  void follow(const ThreadState& before, const Site& site, uint64_t number) {
    if (site.flow == Flow::next) return;
    const bool is_call = site.flow == Flow::call;
    if (!is_call && (site.target.empty() || abi::is_stub(function_of(site.loc)))) return;
    const Address cfa =
        before.registers.values.rsp() + (is_call ? 0 : word_size(site.architecture));
    latest_[before.number][cfa.value] = {&site, number};
  }

  // Gives the link the call, and the step that made it if that was seen.
  void attribute(Link& link, const Call& call, Address cfa) {
    link.call = call;
    const auto& calls = latest_[link.thread];
    const auto found = calls.find(cfa.value);
    if (found == calls.end()) return;
    link.step = found->second.step;
    link.site = found->second.site;
  }

 private:
  std::map<ThreadNumber, std::unordered_map<uint64_t, CallStep>> latest_;  // by CFA
};

}  // namespace ripwalk::analysis
