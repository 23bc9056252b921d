// Turns parsed records back into events: the counterpart of record_writing.h.
#pragma once

#include <optional>

#include "model/event.h"
#include "model/step.h"
#include "trace/jsonl/json_value.h"
#include "trace/jsonl/program_records.h"

namespace ripwalk::trace {

// The records whose events own all their data. Nothing for any other type.
std::optional<Event> read_record(std::string_view type, const JsonValue& record,
                                 uint32_t vector_size);

SourceLine read_source(const JsonValue& record);

// Parts of `insn` records and others.
ThreadNumber read_thread(const JsonValue& record);
int32_t read_depth(const JsonValue& record);
InstructionBytes read_instruction_bytes(const JsonValue& bytes);
AddressRange read_range(const JsonValue& record);
AddressRange read_extent(const JsonValue& entry, int64_t max_size);
Call read_call(const JsonValue& record, std::string_view name_key = "name");
StepDetail read_detail(const JsonValue& record);
std::optional<Call> find_call(const JsonValue& record);
Backtrace read_backtrace(const JsonValue& frames);

// A register that a trace follows, and its size as its name tells it.
struct NamedRegister {
  Register reg;
  uint32_t size;
};
std::optional<NamedRegister> find_named_register(std::string_view name);

}  // namespace ripwalk::trace
