// Fills in the values, names and calls of a chain's links, as the trace is replayed.
#pragma once

#include <map>
#include <unordered_map>
#include <vector>

#include "analysis/moment/touch_watch.h"
#include "analysis/origins/link.h"

namespace ripwalk::analysis {

class Annotator : public ReplayObserver {
 public:
  // The links are newest first. `subject` is the place that was asked about.
  Annotator(Machine& machine, std::vector<Link>& links, PlaceValue& subject);

  void on_event(const Event& event) override;
  void on_step(const ThreadState& thread, const Step& step, uint64_t number) override;
  // Throws an Error if the subject is an address that nothing has touched.
  void finish(const Position& position);

 private:
  struct CallStep {
    uint64_t number = 0;
    const Site* site = nullptr;
  };

  void note_call(const ThreadState& thread, const Site& site, uint64_t number);
  void annotate(Link& link, const ThreadState& before, const Step& step);
  void annotate(Link& link, const Event& event);
  void attribute_to_call(Link& link, const Call& call, Address cfa);
  void greet_entering(const ThreadState& thread, const Site& site);
  void learn_unread(const ThreadState& thread, const Step& step);

  Machine& machine_;
  std::vector<Link>& links_;
  PlaceValue& subject_;
  std::vector<Link*> by_step_;  // those still to come, newest first
  std::multimap<uint64_t, Link*> by_event_;
  std::vector<Link*> entering_;  // registers that wait for their thread's next step
  std::vector<Link*> unread_;    // memory whose value a later link's read will show
  // The latest call with each CFA.
  std::map<ThreadNumber, std::unordered_map<uint64_t, CallStep>> calls_;
  std::optional<AddressRange> subject_access_;  // the last
  TouchWatch touches_;
};

}  // namespace ripwalk::analysis
