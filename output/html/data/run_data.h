// All that the page shows of one trace, worked out beforehand so that the page only has to draw.
#pragma once

#include "output/html/recording.h"
#include "trace/json/json_text.h"

namespace ripwalk::output::html {

// Writes a RunData of page/data.js.
void write_run(trace::JsonText& json, const Recording& recording);

}  // namespace ripwalk::output::html
