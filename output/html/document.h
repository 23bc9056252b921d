// The one file that holds a page: its markup, style, script and data.
#pragma once

#include "trace/file/output_file.h"
#include "trace/json/json_text.h"

namespace ripwalk::output::html {

// `data` is a PageData of page/data.js. Nothing else in the file depends on the trace.
void write_document(trace::OutputFile& file, const trace::JsonText& data);

}  // namespace ripwalk::output::html
