#include "analysis/diff/calls/call_values.h"

#include <algorithm>

#include "analysis/diff/evidence.h"
#include "analysis/diff/values/call_inquiry.h"

namespace ripwalk::analysis::diff {
namespace {

using Role = ValuePair::Role;

// Nothing unless it has a name that any compiler would give it; those of static locals vary.
std::optional<Value> pointee(uint64_t address, const ProcessState& process) {
  const Global* const global = process.global_at({address});
  if (!global || global->name.find_first_of(".:") != std::string::npos) return std::nullopt;
  return SymbolOffset{global->name, address - global->address.value};
}

bool differ(const Argument& a, const Argument& b, const Lanes& lanes) {
  if (strings_differ(a, b)) return true;
  const auto is_address = [&](const Argument& argument, size_t side) {
    const AddressKind kind = lanes[side]->process().kind_of({argument.value});
    // An address on the stack may also come as a number, as from getauxval().
    return argument.type == ArgumentType::pointer || argument.type == ArgumentType::string ||
           kind == AddressKind::stack ||
           (argument.type == ArgumentType::unknown && kind != AddressKind::unknown);
  };
  if (is_address(a, 0) && is_address(b, 1)) {
    const std::optional<Value> in_a = pointee(a.value, lanes[0]->process());
    const std::optional<Value> in_b = pointee(b.value, lanes[1]->process());
    return (a.value == 0) != (b.value == 0) || (in_a && in_b && in_a != in_b);
  }
  const auto size = [](const Argument& argument) {
    return argument.type == ArgumentType::unknown ? 4 : size_of(argument.type);
  };
  return x86::truncate(a.value ^ b.value, std::min(size(a), size(b))) != 0;
}

DifferingValue describe(ValuePair pair, const Argument& a, const Argument& b, const Lanes& lanes) {
  pair.values = argument_values({&a, &b}, lanes);
  return {std::move(pair), {a.value, b.value}};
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
      values.push_back(describe({Role::argument, {}, in_a[i].name, i + 1}, a, b, lanes));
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
      return {{{Role::text, string_values({*printed[0]->text, *printed[1]->text})}}};
    if (printed[0] && printed[1]) return {};
    args = {from_first_string(a), from_first_string(b)};
  }
  std::vector<DifferingValue> values;
  for (size_t i = 0; i < std::min(args[0].size(), args[1].size()); ++i) {
    // Without a prototype, the arguments are a guess.
    if (args[0][i].type == ArgumentType::unknown && args[0].size() != args[1].size()) break;
    const size_t number = &args[0][i] - a.args.data() + 1;
    if (differ(args[0][i], args[1][i], lanes))
      values.push_back(describe({Role::argument, {}, {}, number}, args[0][i], args[1][i], lanes));
  }
  return values;
}

std::optional<DifferingValue> differing_results(const Both<Argument>& results, const Lanes& lanes) {
  if (!differ(results[0], results[1], lanes)) return std::nullopt;
  return describe({Role::result}, results[0], results[1], lanes);
}

std::vector<NamedValue> arguments_of(const CallEdge& edge, const ProcessState& process) {
  std::vector<NamedValue> values;
  for (const Argument& argument : edge.call.args) {
    const bool is_unread = edge.function && argument.type == ArgumentType::unknown;
    values.push_back({edge.function ? edge.function->parameters[values.size()].name : "",
                      is_unread ? Value() : argument_value(argument, process)});
  }
  return values;
}

}  // namespace ripwalk::analysis::diff
