// An instruction, its source line and its explanation as the text view shows them.
#pragma once

#include <string>

#include "model/site.h"
#include "output/text/terminal.h"
#include "x86/decoded_site.h"

namespace ripwalk::output {

// Where a direct branch goes, by name if it has one. Empty for any other instruction.
std::string branch_target_text(const x86::DecodedSite& decoded, size_t width);
// "jle  classify+21": with a name in place of a branch's address. No newline.
std::string assembly_text(const x86::DecodedSite& decoded, Syntax syntax,
                          const Terminal& terminal = {});
inline bool has_room_for_bytes(const Terminal& terminal) { return terminal.width >= 100; }
// "  +11  7e 08  jle  classify+21": the offset, the bytes if there is room, and the assembly.
std::string head_text(const x86::DecodedSite& decoded, Syntax syntax, const Terminal& terminal);
// "decision.c:4  if (value > 10) {"; empty without a line. No newline.
std::string source_text(const Site& site, const Terminal& terminal = {});

// The sentence, then the encoding field by field: whole lines, of terminal.width at most after
// their margin.
std::string explanation_text(const x86::DecodedSite& decoded, const Terminal& terminal,
                             std::string_view margin);

}  // namespace ripwalk::output
