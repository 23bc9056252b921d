// Where a thread stands in the scope.
#pragma once

#include <cstdint>
#include <limits>

#include "tracer/code/known_site.h"
#include "tracer/scope/return_points.h"

namespace ripwalk::tracer {

enum class Showing : uint8_t { nothing, folded, steps };

struct ThreadScope {
  static constexpr CallLevel no_floor{{}, std::numeric_limits<int32_t>::min()};

  bool is_busy() const { return showing != Showing::nothing || resolver_floor != no_floor; }

  Showing showing = Showing::nothing;
  bool was_busy = false;  // when Process::busy_threads last counted it
  Traits alert = 0;
  // Something ends when the thread falls below one of these.
  CallLevel floor = no_floor;  // the highest of the five
  CallLevel main_floor = no_floor;
  CallLevel function_floor = no_floor;
  CallLevel skip_floor = no_floor;
  CallLevel allocator_floor = no_floor;  // of a call inside a folded one
  CallLevel resolver_floor = no_floor;
  Address resolver;
  // The thread leaves its --function or resolver by a return or jump that puts rsp here or above.
  // After that tracing may start anew, so an engine must stop there too. All ones if there is none.
  Address stack_limit{~uint64_t{0}};

  const KnownSite* last_site = nullptr;  // null just after a State
  // What that site did. After a State it is a call if that was at the start of a function.
  Flow last_flow = Flow::ret;
  // The general_writes since the last return: a guess at a call's arguments.
  uint16_t set_registers = 0;
  ReturnPoints return_points;  // in 32-bit code
};

}  // namespace ripwalk::tracer
