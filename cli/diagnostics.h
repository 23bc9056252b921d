// All that ripwalk says on stderr, apart from a trace.
#pragma once

#include <string_view>

namespace ripwalk::cli {

// Sends spdlog's messages through say(), and gives a failed allocation a plain message.
void start_diagnostics();

// What a stalled or closed stderr doesn't take is lost, since there is nowhere else to report that.
void say(std::string_view text);

}  // namespace ripwalk::cli
