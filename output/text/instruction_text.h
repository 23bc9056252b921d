// An instruction, its source line and its explanation as the text view shows them.
#pragma once

#include <string>
#include <vector>

#include "model/site.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// "jle  classify+21": with a name in place of a branch's address. No newline.
std::string assembly_text(const Site& site, Syntax syntax, const Terminal& terminal = {});
// "83 7d fc 0a", cut with … after `most` bytes.
std::string bytes_text(std::span<const uint8_t> bytes, size_t most = max_instruction_size);
// "decision.c:4  if (value > 10) {"; empty without a line. No newline.
std::string source_text(const Site& site, const Terminal& terminal = {});

// The sentence, then the encoding field by field: lines of terminal.width at most.
std::vector<std::string> explanation_lines(const Site& site, const Terminal& terminal);

}  // namespace ripwalk::output
