// The JSON form of functions, globals and their types, in both directions.
#pragma once

#include "model/program.h"
#include "trace/json/json_text.h"

namespace ripwalk::trace {

class JsonValue;

// Into an open object.
void write_members(JsonText& json, const Function& function);
void write_members(JsonText& json, const Global& global);

Function read_function(const JsonValue& record);
Global read_global(const JsonValue& record);

}  // namespace ripwalk::trace
