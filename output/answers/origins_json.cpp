#include "output/answers/origins_report.h"
#include "trace/jsonl/record_writing.h"

namespace ripwalk::output {
namespace {

using namespace analysis;

void write_place_members(trace::JsonText& json, const Place& place) {
  json.string_if_any("name", place.name);
  if (place.memory.empty()) return;
  json.key("addr").hex(place.memory.start);
  json.key("size").number(place.memory.size());
}

void write_holding_members(trace::JsonText& json, const PlaceValue& holding) {
  write_place_members(json, holding.place);
  if (!holding.value.empty()) json.key("value").value(holding.value);
}

void write_link(trace::JsonText& json, const Link& link) {
  constexpr std::array kinds = {"copy",          "computation", "doubt",  "constant",
                                "stack_address", "syscall",     "folded", "cpu",
                                "kernel",        "argument",    "earlier"};
  json.object([&] {
    json.key("step").number(link.step);
    json.key("thread").number(static_cast<uint32_t>(link.thread));
    if (link.site) {
      json.string_if_any("loc", link.site->loc);
      json.string_if_any("src", link.site->src);
      json.key("asm").string(link.site->assembly);
    }
    json.key("kind").string(kinds.at(static_cast<size_t>(link.kind)));
    write_holding_members(json, link.made);
    json.array_if_any("from", link.from, [&](const Place& source) {
      json.object([&] { write_place_members(json, source); });
    });
    if (link.call) json.key("call").object([&] { trace::write_call_members(json, *link.call); });
    json.string_if_any("parameter", link.parameter);
    if (link.repeats > 0) json.key("repeats").number(link.repeats);
  });
}

}  // namespace

std::string origins_json(const Explanation& explanation) {
  const Chain& chain = explanation.chain;
  trace::JsonText json;
  json.object([&] {
    json.key("step").number(explanation.position.step);
    write_holding_members(json, explanation.subject);
    json.key("chain").array(chain.links, [&](const Link& link) {
      if (link.is_in_trace()) write_link(json, link);
    });
    json.key("origins").array(chain.links, [&](const Link& link) {
      if (link.is_origin()) write_link(json, link);
    });
    if (chain.left_out > 0) json.key("left_out").number(chain.left_out);
    json.flag_if_set("stopped_early", chain.stopped_early);
    json.flag_if_set("incomplete", chain.gave_up);
  });
  json.end_line();
  return json.text();
}

}  // namespace ripwalk::output
