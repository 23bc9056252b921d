// Parses single JSONL records that lie anywhere in memory, such as those inside a .rip file.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "model/event.h"
#include "model/step.h"

namespace ripwalk::trace {

class JsonValue;

// Each of these throws an Error at bad input.
class RecordParser {
 public:
  RecordParser();
  ~RecordParser();

  // Valid until the next call.
  const JsonValue& parse(std::string_view text);
  // For the records whose events own all their data.
  Event read_event(std::string_view text, uint32_t vector_size);
  StepDetail read_detail(std::string_view text);
  // The system call or folded call in either of those, if it has one.
  std::optional<Call> find_call(std::string_view text);

 private:
  struct Json;
  std::unique_ptr<Json> json_;
};

}  // namespace ripwalk::trace
