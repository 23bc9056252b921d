#include "tests/support/trace.h"

#include <algorithm>

#include "model/error.h"
#include "model/site.h"
#include "tests/support/files.h"

namespace ripwalk::testing {

Trace Trace::parse(std::string_view jsonl) {
  Trace trace{.records = parse_jsonl(jsonl)};
  trace.steps = trace.of_type("insn");
  return trace;
}

Trace Trace::read(const std::string& path) { return parse(read_file(path)); }

std::vector<Json> Trace::of_type(std::string_view type) const {
  std::vector<Json> found = records;
  std::erase_if(found, [&](const Json& record) { return record["type"].text() != type; });
  return found;
}

std::vector<Json> Trace::steps_in(std::string_view function) const {
  std::vector<Json> found = steps;
  std::erase_if(found, [&](const Json& step) { return function_in(step) != function; });
  return found;
}

Json Trace::step_at(std::string_view loc) const {
  const auto found =
      std::ranges::find(steps, loc, [](const Json& step) { return step["loc"].text(); });
  if (found == steps.end()) throw Error("the trace has no step at " + std::string(loc));
  return *found;
}

Json Trace::end() const {
  return !records.empty() && records.back()["type"].text() == "end" ? records.back() : Json();
}

std::string function_in(const Json& record) {
  return std::string(function_of(record["loc"].text()));
}

Words functions_in(const std::vector<Json>& records) {
  Words functions;
  for (const Json& record : records) functions.push_back(function_in(record));
  return functions;
}

Words column(const std::vector<Json>& records, std::string_view field) {
  Words values;
  for (const Json& record : records) values.push_back(record[field].text());
  return values;
}

TracedRun trace(const Words& options, const Words& command, const RunOptions& how) {
  const TempFolder folder;
  const std::string path = folder / "trace.jsonl";
  return {run_ripwalk(Words{"run"} + options + Words{"-o", path, "--"} + command, how),
          file_exists(path) ? Trace::read(path) : Trace{}};
}

}  // namespace ripwalk::testing
