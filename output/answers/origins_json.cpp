#include "analysis/origins/inputs.h"
#include "output/answers/heap_json.h"
#include "output/answers/origins_report.h"
#include "trace/jsonl/part_writing.h"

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
  json.string_if_any("variable", holding.variable);
  if (!holding.value.empty()) json.key("value").value(holding.value);
}

void write_input(trace::JsonText& json, const Input& input) {
  constexpr std::array kinds = {"argument", "environment", "file"};
  json.object([&] {
    json.key("kind").string(kinds.at(static_cast<size_t>(input.kind)));
    if (input.kind == Input::Kind::argument) json.key("index").number(input.index);
    if (input.kind == Input::Kind::file) json.string_if_any("path", input.text);
    if (input.offset) json.key("offset").number(*input.offset);
  });
}

void write_link(trace::JsonText& json, const Link& link) {
  constexpr std::array kinds = {"copy",          "computation", "doubt",    "constant",
                                "stack_address", "syscall",     "folded",   "cpu",
                                "kernel",        "allocation",  "argument", "earlier"};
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
    if (link.input) write_input(json.key("input"), *link.input);
    if (link.caller.site)
      json.key("caller").object([&] { write_call_step_members(json, link.caller); });
    if (link.block)
      json.key("block").object([&] { write_block_members(json, *link.block, nullptr); });
  });
}

void write_chain_members(trace::JsonText& json, const Chain& chain) {
  json.key("chain").array(chain.links, [&](const Link& link) {
    if (link.is_in_trace()) write_link(json, link);
  });
  json.key("origins").array(ranked_origins(chain.links),
                            [&](const Link* link) { write_link(json, *link); });
  if (chain.left_out > 0) json.key("left_out").number(chain.left_out);
  json.flag_if_set("stopped_early", chain.stopped_early);
  json.flag_if_set("incomplete", chain.gave_up);
}

void write_fault(trace::JsonText& json, const Fault& fault) {
  constexpr std::array kinds = {"freed",       "past_end", "before_start", "uninitialised",
                                "double_free", "bad_free", "canary",       "return_address"};
  json.object([&] {
    json.key("kind").string(kinds.at(static_cast<size_t>(fault.kind)));
    json.flag_if_set("write", fault.reach.is_write);
    write_call_step_members(
        json, {fault.caller.site ? fault.caller.site : fault.culprit.site, fault.culprit.step});
    write_place_members(json, {.memory = fault.reach.range, .name = fault.reach.name});
    if (fault.block)
      json.key("block").object([&] { write_block_members(json, *fault.block, fault.type); });
    if (fault.victim)
      json.key("victim").object(
          [&] { write_block_members(json, *fault.victim, fault.victim_type); });
    json.string_if_any("frame", fault.frame);
    json.array_if_any("arrays", fault.arrays, [&](const Fault::Array& array) {
      json.object([&] { write_place_members(json, {.memory = array.range, .name = array.name}); });
    });
    json.key("pointer").object([&] { write_chain_members(json, fault.pointer); });
  });
}

}  // namespace

std::string origins_json(const Explanation& explanation) {
  trace::JsonText json;
  json.object([&] {
    json.key("step").number(explanation.at->position.step);
    write_holding_members(json, explanation.subject);
    json.flag_if_set("optimised_out",
                     explanation.variable && explanation.variable->is_optimised_out());
    if (explanation.block)
      json.key("block").object(
          [&] { write_block_members(json, *explanation.block, explanation.block_type); });
    write_chain_members(json, explanation.chain);
    if (explanation.fault) write_fault(json.key("fault"), *explanation.fault);
    if (explanation.index_chain)
      json.key("address").object([&] { write_chain_members(json, *explanation.index_chain); });
  });
  json.end_line();
  return json.text();
}

}  // namespace ripwalk::output
