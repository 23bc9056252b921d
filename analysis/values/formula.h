// Works out the formulas by which a trace says where an optimised local is. docs/format.md has
// them.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "model/address.h"

namespace ripwalk::analysis {

// Each gives nothing for what is unknown.
struct FormulaInputs {
  std::function<std::optional<uint64_t>(std::string_view)> named;  // a register, or "cfa"
  std::function<std::optional<uint64_t>(Address, size_t)> load;
};

// Nothing if an input is unknown, or the formula makes no sense.
std::optional<uint64_t> evaluate(std::string_view formula, const FormulaInputs& inputs);

}  // namespace ripwalk::analysis
