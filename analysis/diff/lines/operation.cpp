#include "analysis/diff/lines/operation.h"

#include <algorithm>

#include "abi/names/clones.h"
#include "analysis/words.h"
#include "x86/decoded_site.h"

namespace ripwalk::analysis::diff {
namespace {

using Kind = Operation::Kind;
using x86::Operand;

bool is_in_frame(const Operand& operand) {
  return operand.base && operand.base->reg == Register::rsp && !operand.index;
}

Kind kind_of_jump(const x86::DecodedSite& decoded) {
  const Site& site = decoded.site;
  if (site.flow == Flow::ret || site.flow == Flow::system_call) return Kind::upkeep;
  if (site.flow == Flow::jump)
    return site.target.empty() || abi::is_piece(function_of(site.target)) ? Kind::upkeep
                                                                          : Kind::call;
  return site.flow == Flow::call && decoded.instruction.target ? Kind::call : Kind::branch;
}

Kind kind_of(const x86::DecodedSite& decoded) {
  if (decoded.site.flow != Flow::next) return kind_of_jump(decoded);
  const x86::Semantics& semantics = decoded.semantics;
  const auto any = [&](const auto& test) { return std::ranges::any_of(semantics.operands, test); };
  const auto accesses = [&](bool Operand::* way) {
    return any([&](const Operand& one) {
      return one.kind == Operand::Kind::memory && one.*way && !is_in_frame(one);
    });
  };
  if (std::ranges::any_of(semantics.outputs,
                          [](const auto& output) { return output.part.reg == Register::rsp; }))
    return Kind::upkeep;
  if (accesses(&Operand::written)) return Kind::store;
  if (!any([](const Operand& one) { return one.written; }))
    return semantics.flags_written != 0 ? Kind::comparison : Kind::upkeep;
  if (any([](const Operand& one) {
        return one.kind == Operand::Kind::address && is_in_frame(one);
      }))
    return Kind::move;
  if (semantics.is_constant ||
      (semantics.value_inputs.empty() && semantics.flags_read == 0 &&
       !any([](const Operand& one) { return one.kind == Operand::Kind::memory && one.read; })))
    return Kind::constant;
  if (!semantics.is_copy) return Kind::computation;
  return accesses(&Operand::read) ? Kind::load : Kind::move;
}

// Which of several ways to add is taken depends on the registers.
std::string_view family_name(std::string_view mnemonic) {
  if (is_any(mnemonic, {"lea", "inc", "dec", "sub"})) return "add";
  if (mnemonic.starts_with("cmov")) return "cmov";
  return mnemonic.starts_with("set") ? "set" : mnemonic;
}

}  // namespace

Operation::Operation(const Site& site, std::span<const AddressRange> modules) {
  x86::DecodedSite decoded(site);
  const x86::Instruction& instruction = decoded.instruction;
  kind = kind_of(decoded);
  semantics = std::move(decoded.semantics);
  family = mix(kind == Kind::computation ? digest_of(family_name(instruction.mnemonic)) : 0,
               static_cast<uint64_t>(kind));
  // A compiler turns a condition into its opposite as the layout suits it.
  shape = instruction.condition ? mix(family, static_cast<uint64_t>(*instruction.condition) / 2)
                                : family;
  form = digest_of(instruction.mnemonic);
  for (const Operand& operand : semantics.operands) {
    const bool is_address = std::ranges::any_of(
        modules, [&](AddressRange module) { return module.contains({operand.value}); });
    const uint64_t number = is_address ? 0 : operand.value;
    if (!is_in_frame(operand)) shape += number;
    form = mix(mix(form, number), index_of(operand.part.reg));
    for (const auto& part : {operand.base, operand.index})
      if (part) form = mix(form, index_of(part->reg) * operand.scale);
  }
}

}  // namespace ripwalk::analysis::diff
