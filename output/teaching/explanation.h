// What an instruction does, in a sentence or two for someone who is learning.
#pragma once

#include <string>

#include "x86/decoded_site.h"

namespace ripwalk::output {

// "Adds 2 to eax. Writing eax clears the top half of rax. Sets ZF, SF, OF, CF, PF and AF."
std::string explain(const x86::DecodedSite& decoded);

}  // namespace ripwalk::output
