// The JSON form of each event but steps.
#pragma once

#include "model/event.h"
#include "trace/json/json_text.h"

namespace ripwalk::trace {

// One line. Steps are StepWriter's.
void write_record(JsonText& json, const Event& event);

}  // namespace ripwalk::trace
