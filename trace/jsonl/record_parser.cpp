#include "trace/jsonl/record_parser.h"

#include "model/error.h"
#include "trace/jsonl/record_reading.h"

namespace ripwalk::trace {

struct RecordParser::Json {
  simdjson::dom::parser parser;
  JsonValue record;
};

RecordParser::RecordParser() : json_(std::make_unique<Json>()) {
  require(json_->parser.allocate(4096, max_nesting) == simdjson::SUCCESS,
          "there is memory for a parser");
}

RecordParser::~RecordParser() = default;

const JsonValue& RecordParser::parse(std::string_view text) {
  simdjson::dom::element root;
  if (json_->parser.parse(text.data(), text.size()).get(root) != simdjson::SUCCESS)
    throw Error("a record is not valid JSON");
  return json_->record = JsonValue(root, "a record");
}

Event RecordParser::read_event(std::string_view text, uint32_t vector_size) {
  const JsonValue& record = parse(text);
  std::optional<Event> event = read_record(record["type"].raw_text(), record, vector_size);
  if (!event) throw Error("a record is of an unknown type");
  return std::move(*event);
}

StepDetail RecordParser::read_detail(std::string_view text) {
  return trace::read_detail(parse(text));
}

std::optional<Call> RecordParser::find_call(std::string_view text) {
  return trace::find_call(parse(text));
}

}  // namespace ripwalk::trace
