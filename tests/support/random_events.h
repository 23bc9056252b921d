// Seeded streams of events that use every member of the model, with odd bytes in their strings.
#pragma once

#include <cstdint>

#include "model/event_stream.h"

namespace ripwalk::testing {

void send_random_events(uint64_t seed, EventSink& sink);

}  // namespace ripwalk::testing
