// The facts in a report of `ripwalk diff`, in the words that its text, its JSON and its page share.
// Names from the program are not yet safe.
#pragma once

#include <string>

#include "analysis/diff/report.h"

namespace ripwalk::output {

std::string_view name_of(analysis::diff::Level level);
std::string_view name_of(analysis::diff::Noise noise);         // "process_id"
std::string_view description_of(analysis::diff::Noise noise);  // "process and thread ids"

// As the text view spells it, but an address by its offset: "&table+0x40", "0x7ffe1230 (stack)".
std::string spelled(const analysis::diff::Value& value);
std::string spelled(const analysis::diff::NamedValue& one);  // "eax=14"
std::string spelled(const analysis::diff::Action& action);   // "not taken", "calls puts()"
std::string spelled(const analysis::diff::Source& source);   // "atoi()", "argv[1]"

// "check(x=5)", or "atoi()" without arguments.
std::string spelled_call(std::string_view name,
                         const std::vector<analysis::diff::NamedValue>& arguments = {});
// The site's `loc`, or its address if it has none.
std::string loc_of(const analysis::diff::StepLocation& location);

struct SpelledPair {
  std::string name;
  analysis::diff::Both<std::string> values;
};

SpelledPair spelled(const analysis::diff::ValuePair& pair);
SpelledPair spelled(const analysis::diff::DifferingEnd& end);
SpelledPair spelled(const analysis::diff::DifferingOutput& output);
// "standard output", "descriptor 3".
std::string stream_name(uint64_t descriptor);

}  // namespace ripwalk::output
