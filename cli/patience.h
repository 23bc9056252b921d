// How long ripwalk waits for a reader that has stalled, be it of the trace or of its messages.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

namespace ripwalk::cli {

// As long as it takes, until a signal asks ripwalk to end or one of the following applies.
std::optional<std::chrono::milliseconds> patience();

// For --duration; 0 is never.
void lose_patience_after(double seconds);

// A process that was found running stands still while ripwalk waits.
enum class Hold : uint8_t { none, holding, released };
void set_hold(Hold hold);

}  // namespace ripwalk::cli
