// A heap block in the JSON of `state` and `why`.
#pragma once

#include "analysis/heap/block.h"
#include "model/program.h"
#include "trace/json/json_text.h"

namespace ripwalk::output {

// Each writes members into an open object.
void write_block_members(trace::JsonText& json, const analysis::HeapBlock& block, const Type* type);
void write_call_step_members(trace::JsonText& json, analysis::CallStep call);

}  // namespace ripwalk::output
