#include "symbols/dwarf/signature.h"

#include "symbols/dwarf/calling_convention.h"
#include "symbols/dwarf/types.h"

namespace ripwalk::symbols {
namespace {

std::vector<Die> formal_parameters(const Die& function) {
  std::vector<Die> found;
  for (const Die& child : function.children()) {
    if (child.tag() == DW_TAG_formal_parameter) found.push_back(child);
    if (child.tag() == DW_TAG_GNU_formal_parameter_pack)
      std::ranges::copy(child.children(), std::back_inserter(found));
  }
  return found;
}

// gcc lists the parameters of a clone in any order, so they are put in that of the source.
std::vector<Die> in_source_order(std::vector<Die> parameters) {
  const auto origin = [](const Die& die) {
    return die.reference(DW_AT_abstract_origin).identity();
  };
  if (std::ranges::all_of(parameters, origin)) std::ranges::sort(parameters, {}, origin);
  return parameters;
}

// Unoptimised code gives only the place that the prologue moves an argument to.
std::optional<Register> stated_register(const Die& parameter, ElfAddress entry,
                                        Architecture architecture) {
  for (const LocationEntry& location : locations(parameter, DW_AT_location)) {
    if (location.expression.size() != 1) continue;
    const uint8_t atom = location.expression[0].atom;
    if (atom < DW_OP_reg0 || atom > DW_OP_reg31) continue;
    const auto reg = dwarf_register(atom - DW_OP_reg0, architecture);
    if (reg && (location.range ? location.range->contains(entry)
                               : architecture == Architecture::x86_64 &&
                                     CallingConvention::passes_arguments_in(*reg)))
      return reg;
  }
  return std::nullopt;
}

}  // namespace

Signature read_signature(const Die& function, std::optional<ElfAddress> entry,
                         Architecture architecture, Convention convention) {
  if (function.number(DW_AT_calling_convention).value_or(DW_CC_normal) != DW_CC_normal)
    convention = Convention::custom;
  Signature signature{.result = read_type(function.type())};

  CallingConvention standard(architecture, function.type());
  for (const Die& die : in_source_order(formal_parameters(function))) {
    // Go lists a function's results, which may be several, among its parameters.
    if (die.flag(DW_AT_variable_parameter)) {
      signature.result = signature.result.kind == TypeKind::none ? read_type(die.type()) : Type{};
      continue;
    }
    Parameter parameter{std::string(die.name()), read_type(die.type())};
    if (convention == Convention::standard) standard.place(die.type(), parameter);
    if (const auto reg = entry ? stated_register(die, *entry, architecture) : std::nullopt) {
      // One that isn't where it should be puts the others in doubt.
      if (reg != parameter.reg) convention = Convention::custom;
      parameter.reg = reg;
      parameter.cfa_offset.reset();
    }
    signature.parameters.push_back(std::move(parameter));
  }
  return signature;
}

}  // namespace ripwalk::symbols
