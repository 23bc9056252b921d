// Heap blocks in words. The text is safe, and has no colour or newline.
#pragma once

#include <string>

#include "analysis/heap/block.h"
#include "model/program.h"

namespace ripwalk::output {

// "16-byte Order", "40-byte int[10]"; "16-byte block" without a type.
std::string block_name(const analysis::HeapBlock& block, const Type* type);

// "8 bytes into a 16-byte Order", "just past the end of a 40-byte int[10]".
std::string spot_text(Address address, const analysis::HeapBlock& block, const Type* type);

// "at list.c:12 in push", by the program's own line.
std::string call_place_text(const Site& site);

// "at list.c:12 in push (step 14)". With `callers`, it goes on ", called at list.c:30 in main".
enum class Callers : uint8_t { hidden, shown };
std::string heap_call_text(const analysis::HeapCall& call, Callers callers = Callers::hidden);

// "allocated at list.c:12 in push (step 14), freed at list.c:20 in pop (step 99)".
std::string lifetime_text(const analysis::HeapBlock& block);

}  // namespace ripwalk::output
