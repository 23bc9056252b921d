// Compares the arguments and results of calls in two builds, where addresses mean nothing.
#pragma once

#include "analysis/diff/calls/call_reader.h"

namespace ripwalk::analysis::diff {

struct DifferingValue {
  ValuePair shown;
  Both<uint64_t> bits{};
};

std::vector<DifferingValue> differing_arguments(const Both<const CallEdge*>& edges,
                                                const Lanes& lanes);
std::optional<DifferingValue> differing_results(const Both<Argument>& results, const Lanes& lanes);

std::vector<NamedValue> arguments_of(const CallEdge& edge, const ProcessState& process);

}  // namespace ripwalk::analysis::diff
