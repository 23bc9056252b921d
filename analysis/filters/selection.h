// Which steps of a trace to show.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "abi/names/function_name.h"
#include "analysis/moment/place.h"
#include "model/event.h"
#include "model/open_calls.h"

namespace ripwalk::analysis {

// A step must meet every kind of condition that is given, and any one of each list.
struct Selection {
  uint64_t first = 0;
  std::optional<uint64_t> last;
  std::optional<ThreadNumber> thread;
  std::vector<std::string> functions;  // with their callees
  // It reads or writes one of these.
  std::vector<AddressRange> addresses;
  std::vector<std::string> variables;
  std::vector<Place> registers;

  bool asks_for_touches() const {
    return !addresses.empty() || !variables.empty() || !registers.empty();
  }
  bool takes_all() const {
    return first == 0 && !last && !thread && functions.empty() && !asks_for_touches();
  }
};

// Applies the conditions on functions and touches. It must see every step of a thread, in order.
class StepMatcher {
 public:
  explicit StepMatcher(const Selection& selection)
      : selection_(selection), functions_(selection.functions.begin(), selection.functions.end()) {}

  // What it has to remember of a thread: the chosen function's outermost call on each stack.
  struct ChosenCall {
    int32_t depth;
  };
  using Inside = OpenCalls<ChosenCall>;

  // The thread has arrived at the step.
  bool matches(const Step& step, CallLevel level, Inside& inside);
  bool matches(const Folded& folded, StackNumber stack, Inside& inside) const;
  bool matches(const Syscall& syscall, Inside& inside) const;
  // Whether a step there is in a chosen function, be that called or inlined.
  bool is_in_chosen_function(const Site& site);
  bool touches_chosen_register(const Site& site);
  // Whether the thread is in a chosen function after the State.
  bool follow(const State& state, StackNumber stack, Inside& inside) const;

 private:
  struct SiteFacts {
    bool in_function = false;
    bool in_inlined = false;
    bool touches_register = false;
  };

  SiteFacts facts_of(const Site& site) const;
  const SiteFacts& facts_at(const Site& site);  // worked out once
  bool is_chosen(std::string_view function) const;
  bool is_chosen(AddressRange range) const;
  bool is_chosen(const Name& variable);

  const Selection& selection_;
  std::vector<abi::FunctionName> functions_;
  Architecture architecture_ = Architecture::x86_64;  // of the latest step
  SiteTable<SiteFacts> sites_;
  std::vector<std::optional<bool>> names_;  // by id
};

}  // namespace ripwalk::analysis
