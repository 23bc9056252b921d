// Reads an `insn` line that is just as ripwalk wrote it and whose site is known, several times
// faster than a JSON parser can. It judges nothing: any other line is left to the parser.
#pragma once

#include <string_view>

#include "trace/jsonl/catalog.h"
#include "trace/jsonl/step_draft.h"

namespace ripwalk::trace {

class StepScanner {
 public:
  StepScanner(Catalog& catalog, StepBatch& batch) : catalog_(catalog), batch_(batch) {}

  // Adds the step to the batch, if it is `thread`'s. `line` is padded as RecordSplitter does.
  bool scan(std::string_view line, ThreadNumber thread, Catalog::ImageNumber image);

 private:
  class Cursor;
  enum class Kind : uint8_t { reads, writes };

  bool scan_registers(Cursor& text);
  bool scan_accesses(Cursor& text, Catalog::Entry& entry, Kind kind);
  bool scan_value(Cursor& text, Datum& value, uint32_t size);

  Catalog& catalog_;
  StepBatch& batch_;
  StepDraft draft_;
};

}  // namespace ripwalk::trace
