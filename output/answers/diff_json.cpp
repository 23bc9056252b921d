#include "output/answers/diff_report.h"
#include "trace/json/json_text.h"
#include "trace/jsonl/part_writing.h"
#include "trace/jsonl/vocabulary.h"

namespace ripwalk::output {
namespace {

using namespace analysis::diff;

// The members "a" and "b".
void write_sides(trace::JsonText& json, const auto& both, const auto& write_one) {
  json.key("a");
  write_one(both[0]);
  json.key("b");
  write_one(both[1]);
}

void write_both(trace::JsonText& json, const auto& both, const auto& write_one) {
  json.object([&] { write_sides(json, both, write_one); });
}

void write_location_members(trace::JsonText& json, const StepLocation& location) {
  json.key("step").number(location.step);
  json.string_if_any("loc", loc_of(location));
  json.string_if_any("src", location.src);
  if (!location.site) return;
  if (location.site->source) json.string_if_any("source", location.site->source->text);
  json.string_if_any("asm", location.site->assembly);
}

void write_values(trace::JsonText& json, std::string_view key, const auto& pairs) {
  json.array_if_any(key, pairs, [&](const auto& pair) {
    const SpelledPair named = spelled(pair);
    json.object([&] {
      json.key("name").string(named.name);
      write_sides(json, named.values, [&](const std::string& value) { json.string(value); });
    });
  });
}

void write_difference(trace::JsonText& json, const Difference& difference) {
  const auto string = [&](const std::string& text) { json.string(text); };
  const auto number = [&](uint64_t value) { json.number(value); };
  const auto location = [&](const StepLocation& one) {
    json.object([&] { write_location_members(json, one); });
  };
  json.object([&] {
    json.key("kind").string(name_of(difference.kind));
    json.key("thread").number(static_cast<uint32_t>(difference.thread));
    write_sides(json, difference.at, location);
    if (const auto& line = difference.line)
      json.key("line").object([&] {
        json.flag_if_set("edited", line->is_edited);
        if (line->texts[0]) json.key("a").string(*line->texts[0]);
        if (line->texts[1]) json.key("b").string(*line->texts[1]);
      });
    json.string_if_any("call", difference.arguments
                                   ? spelled_call(difference.call, *difference.arguments)
                                   : difference.call);
    if (const auto& comparison = difference.comparison)
      json.key("comparison").object([&] { write_location_members(json, *comparison); });
    write_values(json, "values", difference.values);
    if (difference.outcomes)
      write_both(json.key("outcomes"), *difference.outcomes,
                 [&](const Action& action) { json.string(spelled(action)); });
    if (difference.detours)
      write_both(json.key("detours"), *difference.detours, [&](const Detour& detour) {
        json.object([&] {
          json.key("steps").number(detour.steps);
          json.array_if_any("lines", detour.lines, location);
          json.array_if_any("calls", detour.calls, string);
          if (detour.effect) json.key("effect").string(spelled(*detour.effect));
        });
      });
    if (difference.meeting) write_both(json.key("meeting"), *difference.meeting, location);
    if (const auto& origin = difference.origin)
      json.key("origin").object([&] {
        json.key("what").string(spelled(origin->source));
        write_location_members(json, origin->at);
        write_values(json, "values", origin->values);
      });
    if (difference.noise) json.key("noise").string(name_of(*difference.noise));
    json.flag_if_set("follows", difference.follows);
    trace::write_backtrace(json.key("backtrace"), difference.backtrace);
    json.key("count").number(difference.count);
    json.key("occurrences").array(difference.occurrences, [&](const Occurrence& occurrence) {
      json.object([&] {
        write_sides(json, occurrence.steps, number);
        if (occurrence.meeting) write_both(json.key("meeting"), *occurrence.meeting, number);
      });
    });
  });
}

void write_trace(trace::JsonText& json, const TraceSummary& trace) {
  json.object([&] {
    json.key("argv").array(trace.header.argv, [&](const std::string& word) { json.string(word); });
    json.string_if_any("build_id", trace.header.build_id);
    json.key("steps").number(trace.steps);
    json.key("folded_calls").number(trace.folded_calls);
    if (trace.end) json.key("end").string(trace::word_for(trace.end->reason));
  });
}

}  // namespace

std::string diff_json(const Report& report, const DiffView& view) {
  constexpr std::array verdicts = {"same", "different", "incomplete"};
  trace::JsonText json;
  const auto string = [&](const std::string& text) { json.string(text); };
  const auto difference = [&](const Difference& one) { write_difference(json, one); };
  json.object([&] {
    json.key("verdict").string(verdicts.at(static_cast<size_t>(report.verdict)));
    json.key("level").string(name_of(report.level));
    write_sides(json, report.traces, [&](const TraceSummary& trace) { write_trace(json, trace); });
    json.key("compared").number(report.compared);
    json.key("differences").array(report.differences, difference);
    write_values(json, "endings", report.endings);
    write_values(json, "outputs", report.outputs);
    if (report.unlisted != 0) json.key("unlisted").number(report.unlisted);
    if (report.differs_beyond) json.key("differs_beyond").string(name_of(*report.differs_beyond));
    json.key("set_aside").object([&] {
      for (size_t i = 0; i < noise_count; ++i)
        if (report.set_aside[i] != 0)
          json.key(name_of(static_cast<Noise>(i))).number(report.set_aside[i]);
    });
    if (view.shows_noise) json.key("noise").array(report.noise, difference);
    json.array_if_any("gaps", diff_gaps(report), string);
    json.array_if_any("notes", diff_notes(report), string);
  });
  json.end_line();
  return json.text();
}

}  // namespace ripwalk::output
