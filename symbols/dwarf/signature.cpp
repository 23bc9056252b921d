#include "symbols/dwarf/signature.h"

#include "symbols/dwarf/calling_convention.h"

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

std::vector<Storage> stated_pieces(const Die& parameter, uint64_t size, ElfAddress entry,
                                   const LocationContext& context) {
  for (const LocationEntry& location : locations(parameter, DW_AT_location))
    if (location.range && location.range->contains(entry))
      return storage_of(location, size, context);
  return storage_of_constant(parameter, size);
}

// rustc names a slice "&[T]" or "&str".
bool is_passed_as_in_c(const Type& type) {
  return type.kind < TypeKind::array || type.name.starts_with('&');
}

// Go's internal ABI gives each word of a string or a slice the next of these registers.
std::vector<Storage> go_result_pieces(const Type& type) {
  constexpr std::array registers = {Register::rax, Register::rbx, Register::rcx, Register::rdi};
  std::vector<Storage> pieces;
  if (type.kind != TypeKind::structure || type.fields.size() > registers.size()) return pieces;
  for (const Field& field : type.fields) {
    if (field.type.size != 8 || field.type.kind == TypeKind::floating ||
        field.type.kind >= TypeKind::array)
      return {};
    pieces.push_back({Storage::Kind::reg, 8, registers[pieces.size()]});
  }
  return pieces;
}

}  // namespace

Signature read_signature(const Die& function, std::optional<ElfAddress> entry,
                         Convention convention, const LocationContext& context, TypeReader& types) {
  const Architecture architecture = context.architecture;
  const auto doubt_unless_plain = [&](const Type& type) {
    if (convention == Convention::rust && !is_passed_as_in_c(type)) convention = Convention::custom;
  };
  if (function.number(DW_AT_calling_convention).value_or(DW_CC_normal) != DW_CC_normal)
    convention = Convention::custom;

  Signature signature{.result = types.read(function.type())};
  CallingConvention standard(architecture, function.type());
  doubt_unless_plain(signature.result);
  if (convention != Convention::custom) signature.result_pieces = standard.result_pieces();
  for (const Die& die : in_source_order(formal_parameters(function))) {
    // Go lists a function's results, which may be several, among its parameters.
    if (die.flag(DW_AT_variable_parameter)) {
      signature.result = signature.result.kind == TypeKind::none ? types.read(die.type()) : Type{};
      if (architecture == Architecture::x86_64)
        signature.result_pieces = go_result_pieces(signature.result);
      continue;
    }
    Parameter parameter{std::string(die.name()), types.read(die.type())};
    doubt_unless_plain(parameter.type);
    if (convention != Convention::custom) standard.place(die.type(), parameter);
    if (const auto reg = entry ? stated_register(die, *entry, architecture) : std::nullopt) {
      // One that isn't where it should be puts the others in doubt.
      if (reg != parameter.reg) convention = Convention::custom;
      parameter.reg = reg;
      parameter.cfa_offset.reset();
      parameter.pieces.clear();
    } else if (entry && !parameter.reg && !parameter.cfa_offset && parameter.pieces.empty()) {
      parameter.pieces = stated_pieces(die, parameter.type.size, *entry, context);
    }
    signature.parameters.push_back(std::move(parameter));
  }
  return signature;
}

}  // namespace ripwalk::symbols
