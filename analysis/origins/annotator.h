// Fills in the values, names and calls of a chain's links, as the trace is replayed.
#pragma once

#include <map>
#include <vector>

#include "analysis/moment/replay.h"
#include "analysis/origins/call_steps.h"
#include "analysis/values/step_namer.h"

namespace ripwalk::analysis {

// Fills in what a register place holds, if it is known.
void take_register(PlaceValue& holding, const RegisterSubset& registers);

class Annotator : public ReplayObserver {
 public:
  // It must also see so many steps before each link, since a pointer is named by those that load
  // it.
  static constexpr uint64_t lead = 64;

  // It notes the last access of the `asked` memory too.
  Annotator(Machine& machine, std::vector<Link>& links, AddressRange asked);

  void on_event(const Event& event) override;
  void on_step(const ThreadState& thread, const Step& step, uint64_t number) override;
  // It leaves the links newest first.
  void finish(const Position& position);

  std::optional<AddressRange> last_asked_access() const { return asked_access_; }

 private:
  void annotate(Link& link, const ThreadState& before, const Step& step);
  void annotate(Link& link, const Event& event);
  void greet_entering(const ThreadState& thread, const Site& site);
  static bool take_value(PlaceValue& holding, std::span<const Access> accesses,
                         const NamedAccess& first, const ThreadState& before, const Site& site);
  void learn_unread(const ThreadState& thread, const Step& step);

  Machine& machine_;
  std::vector<Link>& links_;
  AddressRange asked_;
  StepNamer names_;
  std::vector<Link*> by_step_;  // those still to come, newest first
  std::multimap<uint64_t, Link*> by_event_;
  std::vector<Link*> entering_;  // registers that wait for their thread's next step
  std::vector<Link*> unread_;    // memory whose value a later link's read will show
  CallSteps calls_;
  std::optional<AddressRange> asked_access_;
};

}  // namespace ripwalk::analysis
