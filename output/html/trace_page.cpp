#include "output/html/trace_page.h"

#include "output/html/data/run_data.h"
#include "output/html/document.h"

namespace ripwalk::output {

void TracePageWriter::finish() {
  trace::JsonText data;
  data.object([&] {
    data.key("runs").open('[');
    html::write_run(data, recording_);
    data.close(']');
  });
  html::write_document(file_, data);
}

}  // namespace ripwalk::output
