// The C expressions by which a user names a place: names, `.`, `->`, `*` and `[N]`.
#pragma once

#include <optional>
#include <string_view>

#include "analysis/moment/replay.h"
#include "analysis/values/value.h"

namespace ripwalk::analysis {

// A name is a local of the innermost frame that has one, or else a global. Nothing if the text
// starts with no such name; an Error that says why if what follows leads nowhere.
std::optional<Value> find_value(std::string_view text, const Position& position,
                                const MemoryReader& memory);

// Whether it leads to a value that isn't optimised out.
bool has_value(std::string_view text, const Position& position, const MemoryReader& memory);

// For messages: "a variable such as a, b, x".
std::string variable_examples(const Position& position);

}  // namespace ripwalk::analysis
