// The wording of explanations, by mnemonic and by condition.
#pragma once

#include <string>
#include <string_view>

#include "x86/instruction.h"

namespace ripwalk::output {

// A sentence without its full stop, or "". In it {0}, {1} and {2} stand for the visible operands in
// Intel order, {a} and {b} for the two sources, {sp}, {bp}, {ax} and {dx} for those registers at
// the size in use, {word} for the size of a stack slot, and {next} for the next instruction.
std::string phrase_for(std::string_view mnemonic, size_t operand_count);

// "the last comparison gave less, signed (SF≠OF)".
std::string_view meaning_of(x86::Condition condition);

}  // namespace ripwalk::output
