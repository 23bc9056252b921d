// The JSON form of each event but steps, and of the parts that other JSON answers share with them.
#pragma once

#include "model/event.h"
#include "trace/json/json_text.h"

namespace ripwalk::trace {

// One line. Steps are StepWriter's.
void write_record(JsonText& json, const Event& event);

// Each of these writes members into an open object.
void write_register_members(JsonText& json, const RegisterSubset& registers);
void write_call_members(JsonText& json, const Call& call, std::string_view name_key = "name");
void write_site_members(JsonText& json, const Site& site);
void write_detail_members(JsonText& json, const StepDetail& detail);

// Writes an array.
void write_backtrace(JsonText& json, const Backtrace& backtrace);

}  // namespace ripwalk::trace
