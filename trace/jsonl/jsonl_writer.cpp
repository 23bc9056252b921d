#include "trace/jsonl/jsonl_writer.h"

#include "trace/jsonl/record_writing.h"

namespace ripwalk::trace {

void JsonlWriter::accept(const Event& event) {
  if (const auto* steps = std::get_if<Steps>(&event)) return steps_.write(*steps);
  if (std::holds_alternative<MemoryImage>(event)) return;
  const auto* end = std::get_if<End>(&event);
  if (!end || end->reason != End::Reason::failure) return write_other(event);
  // The failure may have been this file's, part of the way through a batch.
  write_other(End{steps_.count(), end->reason, end->status});
}

void JsonlWriter::write_other(const Event& event) {
  json_.clear();
  write_record(json_, event);
  file_.write(json_.text());
}

}  // namespace ripwalk::trace
