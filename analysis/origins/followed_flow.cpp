#include "analysis/origins/followed_flow.h"

#include "analysis/words.h"
#include "x86/decoded_site.h"

namespace ripwalk::analysis {
namespace {

// False if no transfer takes the pointer.
bool stop_at(Register pointer, x86::Transfers& transfers) {
  bool found = false;
  for (Transfer& transfer : transfers) {
    if (transfer.to.is(Register::rsp) ||
        !std::erase_if(transfer.from, [&](const Port& port) { return port.is(pointer); }))
      continue;
    found = true;
    transfer.kind =
        transfer.from.empty() ? Transfer::Kind::stack_address : Transfer::Kind::computation;
  }
  return found;
}

}  // namespace

FollowedFlow FollowedFlow::of(const Site& site) {
  const x86::DecodedSite decoded(site);
  if (!decoded.is_valid()) return {};
  FollowedFlow flow(decoded.instruction, decoded.semantics);
  for (const Register reg : decoded.instruction.written) flow.outputs_.set(index_of(reg));
  if (decoded.instruction.mnemonic == "push") flow.keeping = Keeping::saves;
  if (is_any(decoded.instruction.mnemonic, {"pop", "leave"})) flow.keeping = Keeping::restores;
  if (site.loc.starts_with("_dl_runtime_resolve")) flow.keeping = Keeping::by_loader;
  stop_at(Register::rsp, flow.variants[0]);
  if (flow.choice == Choice::none && decoded.instruction.mnemonic != "push")
    if (x86::Transfers framed = flow.variants[0]; stop_at(Register::rbp, framed))
      flow.variants.push_back(std::move(framed));
  return flow;
}

uint32_t FollowedFlow::choose_variant(const ThreadState& before, const Step& step) const {
  const Registers& registers = before.registers.values;
  if (choice != Choice::none) return DataFlow::variant_of(registers, step.registers());
  return registers[Register::rbp] + 2 * word_size(step.site->architecture) ==
         before.calls.innermost(*step.site, registers).cfa.value;
}

}  // namespace ripwalk::analysis
