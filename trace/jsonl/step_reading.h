// Turns a parsed `insn` record back into a step.
#pragma once

#include "trace/jsonl/catalog.h"
#include "trace/jsonl/json_value.h"
#include "trace/jsonl/step_draft.h"

namespace ripwalk::trace {

class StepReader {
 public:
  StepReader(Catalog& catalog, StepBatch& batch) : catalog_(catalog), batch_(batch) {}

  // Adds the step to the batch, or throws and adds nothing.
  void read(const JsonValue& record, Catalog::ImageNumber image);

 private:
  struct Members;

  Catalog::Entry& site_of(const Members& members, Catalog::ImageNumber image);
  void read_registers(const JsonValue& registers);
  Access& read_access(const JsonValue& entry, Catalog::Entry& site);

  Catalog& catalog_;
  StepBatch& batch_;
  StepDraft draft_;
};

}  // namespace ripwalk::trace
