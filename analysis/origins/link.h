// One link of the chain that leads from a value back to where it was made.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/moment/place.h"

namespace ripwalk::analysis {

// What a place held at one moment.
struct PlaceValue {
  Place place;
  std::vector<uint8_t> value;  // empty if unknown; all of rflags for flags
  const Type* type = nullptr;
  bool floating = false;
  AddressKind lies_in = AddressKind::unknown;
};

struct Link {
  enum class Kind : uint8_t {
    copy,
    computation,
    doubt,  // a system call that may have changed it; the chain goes on as if it hadn't
    // From here on the chain ends in the link.
    constant,
    stack_address,
    system_call,
    folded_call,
    processor,  // rdtsc, cpuid, rdrand
    kernel,     // for a signal handler
    // From here on no step of the trace made it.
    argument,
    earlier,
  };

  Kind kind = Kind::copy;
  ThreadNumber thread{};
  ProcessNumber process{};
  // The step that made it, or called what did. For the last two kinds, the first step that had it.
  uint64_t step = 0;
  const Site* site = nullptr;     // the step's; null if the trace has no such step
  std::optional<uint64_t> event;  // if no step but an event made it: its number, Steps aside
  uint64_t call_event = 0;  // of a folded call that is resumed: the number of its first stretch
  PlaceValue made;
  std::vector<Place> from;
  std::optional<Call> call;  // the system call or folded call
  std::string parameter;     // that the value is passed as, where it enters traced code
  uint64_t repeats = 0;      // older links by the same instruction that are left out

  bool is_origin() const { return kind >= Kind::constant; }
  bool is_in_trace() const { return kind < Kind::argument; }
};

}  // namespace ripwalk::analysis
