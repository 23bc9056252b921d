// Follows the events that go into a .rip file, and gives each chunk its checkpoint and its changes.
#pragma once

#include <memory>

#include "trace/rip/checkpointer.h"

namespace ripwalk::analysis {

std::unique_ptr<trace::Checkpointer> make_checkpointer();

}  // namespace ripwalk::analysis
