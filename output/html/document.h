// The one file that holds a page: its markup, style, script and data.
#pragma once

#include "output/file/output_file.h"
#include "output/json/json_text.h"

namespace ripwalk::output::html {

// `data` is a PageData of page/data.js. Nothing else in the file depends on the trace.
void write_document(OutputFile& file, const JsonText& data);

}  // namespace ripwalk::output::html
