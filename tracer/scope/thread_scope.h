// Where a thread stands in the scope.
#pragma once

#include <cstdint>
#include <limits>

#include "tracer/code/known_site.h"
#include "tracer/scope/return_points.h"

namespace ripwalk::tracer {

enum class Showing : uint8_t { nothing, folded, steps };

struct ThreadScope {
  static constexpr int32_t no_floor = std::numeric_limits<int32_t>::min();

  bool is_busy() const { return showing != Showing::nothing || resolver_floor != no_floor; }

  Showing showing = Showing::nothing;
  bool was_busy = false;  // when Process::busy_threads last counted it
  Traits alert = 0;
  // Something ends when the call depth falls below one of these.
  int32_t floor = no_floor;  // the highest of the four
  int32_t main_floor = no_floor;
  int32_t function_floor = no_floor;
  int32_t skip_floor = no_floor;
  int32_t resolver_floor = no_floor;
  Address resolver;
  // The thread leaves its --function or resolver by a return or jump that puts rsp here or above.
  // After that tracing may start anew, so an engine must stop there too. All ones if there is none.
  Address stack_limit{~uint64_t{0}};

  const KnownSite* last_site = nullptr;  // null just after a State
  bool is_at_entry = false;              // that State was at the start of a function
  // The general_writes since the last return: a guess at a call's arguments.
  uint16_t set_registers = 0;
  ReturnPoints return_points;  // in 32-bit code
};

}  // namespace ripwalk::tracer
