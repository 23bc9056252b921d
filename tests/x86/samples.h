// Instructions to test with: assembled from text, or random.
#pragma once

#include <random>
#include <string>
#include <vector>

#include "x86/instruction.h"

namespace ripwalk::x86 {

// The standard output of a shell command, which must succeed.
std::string output_of(const std::string& command);

// One instruction in Intel syntax, through GNU as.
Instruction assemble(const std::string& text, Architecture architecture = Architecture::x86_64,
                     Address rip = {0x401000});

// From every opcode map and encoding, mostly with small displacements.
Instruction random_instruction(std::mt19937_64& random, Architecture architecture, Address rip);

}  // namespace ripwalk::x86
