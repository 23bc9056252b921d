#include "output/answers/heap_json.h"

namespace ripwalk::output {
namespace {

void write_place_members(trace::JsonText& json, const Site& site) {
  const analysis::SourcePlace place =
      analysis::own_place_of(site).value_or(analysis::SourcePlace{function_of(site.loc), site.src});
  json.string_if_any("loc", site.loc);
  json.string_if_any("function", place.function);
  json.string_if_any("src", place.src);
}

void write_call(trace::JsonText& json, const analysis::HeapCall& call) {
  std::vector<const Site*> callers;
  for (const analysis::CallStep caller : std::span(call.path).subspan(1))
    if (caller.site) callers.push_back(caller.site);
  json.object([&] {
    write_call_step_members(
        json, call.path[0].site ? call.path[0] : analysis::CallStep{nullptr, call.done_at});
    json.key("thread").number(static_cast<uint32_t>(call.thread));
    json.array_if_any("callers", callers, [&](const Site* site) {
      json.object([&] { write_place_members(json, *site); });
    });
  });
}

}  // namespace

void write_call_step_members(trace::JsonText& json, analysis::CallStep call) {
  json.key("step").number(call.step);
  if (call.site) write_place_members(json, *call.site);
}

void write_block_members(trace::JsonText& json, const analysis::HeapBlock& block,
                         const Type* type) {
  json.key("addr").hex(block.range.start);
  json.key("size").number(block.range.size());
  if (type) json.key("type").string(type->name);
  write_call(json.key("allocated"), block.allocated);
  if (block.freed) write_call(json.key("freed"), *block.freed);
}

}  // namespace ripwalk::output
