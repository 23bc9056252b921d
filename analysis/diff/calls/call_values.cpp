#include "analysis/diff/calls/call_values.h"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/diff/values/call_inquiry.h"
#include "analysis/diff/wording.h"

namespace ripwalk::analysis::diff {
namespace {

// Empty unless it has a name that any compiler would give it; those of static locals vary.
std::string pointee(uint64_t address, const ProcessState& process) {
  if (!process.global_at({address}) && !process.function_at({address})) return {};
  const std::string name = address_text({address}, process);
  return name.find_first_of(".:") == std::string::npos && !process.function_at({address}) ? name
                                                                                          : "";
}

bool differ(const Argument& a, const Argument& b, const Lanes& lanes) {
  if (strings_differ(a, b)) return true;
  const auto is_address = [&](const Argument& argument, size_t side) {
    return argument.type == ArgumentType::pointer || argument.type == ArgumentType::string ||
           (argument.type == ArgumentType::unknown &&
            lanes[side]->process().kind_of({argument.value}) != AddressKind::unknown);
  };
  if (is_address(a, 0) && is_address(b, 1)) {
    const Both<std::string> names = {pointee(a.value, lanes[0]->process()),
                                     pointee(b.value, lanes[1]->process())};
    return (a.value == 0) != (b.value == 0) ||
           (!names[0].empty() && !names[1].empty() && names[0] != names[1]);
  }
  const auto size = [](const Argument& argument) {
    return argument.type == ArgumentType::unknown ? 4 : size_of(argument.type);
  };
  return x86::truncate(a.value ^ b.value, std::min(size(a), size(b))) != 0;
}

DifferingValue describe(std::string name, const Argument& a, const Argument& b,
                        const Lanes& lanes) {
  return {{std::move(name), argument_texts({&a, &b}, lanes)}, {a.value, b.value}};
}

// By name, since a build may drop or reorder parameters.
std::vector<DifferingValue> differing_parameters(const Both<const CallEdge*>& edges,
                                                 const Lanes& lanes) {
  const std::vector<Parameter>& in_a = edges[0]->function->parameters;
  const std::vector<Parameter>& in_b = edges[1]->function->parameters;
  std::vector<DifferingValue> values;
  for (size_t i = 0; i < in_a.size(); ++i) {
    size_t j = std::ranges::find(in_b, in_a[i].name, &Parameter::name) - in_b.begin();
    if ((j == in_b.size() || in_a[i].name.empty()) && in_a.size() == in_b.size()) j = i;
    if (j == in_b.size()) continue;
    const Argument& a = edges[0]->call.args[i];
    const Argument& b = edges[1]->call.args[j];
    if (a.type != ArgumentType::unknown && b.type != ArgumentType::unknown && differ(a, b, lanes))
      values.push_back(describe(in_a[i].name, a, b, lanes));
  }
  return values;
}

// Variants of a function agree in their arguments from the first string on.
std::span<const Argument> from_first_string(const Call& call) {
  return {std::ranges::find(call.args, ArgumentType::string, &Argument::type), call.args.end()};
}

}  // namespace

std::vector<DifferingValue> differing_arguments(const Both<const CallEdge*>& edges,
                                                const Lanes& lanes) {
  if (edges[0]->function && edges[1]->function) return differing_parameters(edges, lanes);
  const Call& a = edges[0]->call;
  const Call& b = edges[1]->call;
  Both<std::span<const Argument>> args = {a.args, b.args};
  if (a.name != b.name) {
    const Both<std::optional<Argument>> printed = {printed_text(a), printed_text(b)};
    if (printed[0] && printed[1] && strings_differ(*printed[0], *printed[1]))
      return {{{"text", string_text({*printed[0]->text, *printed[1]->text})}}};
    if (printed[0] && printed[1]) return {};
    args = {from_first_string(a), from_first_string(b)};
  }
  std::vector<DifferingValue> values;
  for (size_t i = 0; i < std::min(args[0].size(), args[1].size()); ++i) {
    // Without a prototype, the arguments are a guess.
    if (args[0][i].type == ArgumentType::unknown && args[0].size() != args[1].size()) break;
    if (differ(args[0][i], args[1][i], lanes))
      values.push_back(describe(fmt::format("argument {}", &args[0][i] - a.args.data() + 1),
                                args[0][i], args[1][i], lanes));
  }
  return values;
}

std::optional<DifferingValue> differing_results(const Both<Argument>& results, const Lanes& lanes) {
  if (!differ(results[0], results[1], lanes)) return std::nullopt;
  return describe("result", results[0], results[1], lanes);
}

std::string call_text(std::string_view name, const CallEdge& edge, const ProcessState& process) {
  std::string arguments;
  for (size_t i = 0; i < edge.call.args.size(); ++i) {
    const Argument& argument = edge.call.args[i];
    if (i != 0) arguments += ", ";
    if (edge.function && !edge.function->parameters[i].name.empty())
      arguments += edge.function->parameters[i].name + '=';
    arguments += edge.function && argument.type == ArgumentType::unknown
                     ? "…"
                     : argument_text(argument, process);
  }
  if (arguments.empty()) return function_text(name);
  return fmt::format("{}({})", name.substr(0, name.rfind('(')), arguments);
}

}  // namespace ripwalk::analysis::diff
