// Draws a picture of the stack, high addresses at the top.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "analysis/moment/stack_picture.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// Lines of terminal.width at most, without newlines. Slots that overlap `changed` are marked.
std::vector<std::string> stack_lines(const analysis::StackPicture& picture,
                                     const analysis::ThreadState& thread, const Terminal& terminal,
                                     std::span<const AddressRange> changed = {});

// A slot's value ("?" if unknown) and what it is ("x (int)", "return address → main+9 (code)").
std::string slot_value(const analysis::StackSlot& slot, const analysis::ThreadState& thread);
std::string slot_label(const analysis::StackSlot& slot, const analysis::ThreadState& thread,
                       const Terminal& terminal = {});

}  // namespace ripwalk::output
