// The JSON form of registers, calls, sites and backtraces, which records and JSON answers share.
#pragma once

#include "model/event.h"
#include "trace/json/json_text.h"

namespace ripwalk::trace {

// Each of these writes members into an open object.
void write_register_members(JsonText& json, const RegisterSubset& registers);
void write_call_members(JsonText& json, const Call& call, std::string_view name_key = "name");
void write_site_members(JsonText& json, const Site& site);
void write_detail_members(JsonText& json, const StepDetail& detail);

// Writes an array.
void write_backtrace(JsonText& json, const Backtrace& backtrace);

}  // namespace ripwalk::trace
