// Two traces side by side, as a page that jumps between their differences.
#pragma once

#include "analysis/diff/alignment.h"
#include "analysis/diff/report.h"
#include "model/event_stream.h"
#include "output/html/recording.h"
#include "trace/file/output_file.h"

namespace ripwalk::output {

class DiffPage {
 public:
  // Reads both and rewinds them. They must outlive this. Throws an Error if one is too long.
  DiffPage(EventSource& a, EventSource& b);

  void write(trace::OutputFile& file, const analysis::diff::Report& report,
             const analysis::diff::Alignment& alignment) const;

 private:
  analysis::diff::Both<html::Recording> recordings_;
};

}  // namespace ripwalk::output
