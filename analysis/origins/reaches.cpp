#include "analysis/origins/reaches.h"

#include <algorithm>

#include "abi/functions/prototype.h"
#include "x86/instruction.h"

namespace ripwalk::analysis {

void add_reach(Link& link, const Step& step, Touch touch, const NamedAccess& named,
               const ThreadState& before) {
  const bool is_write = touch == Touch::write;
  const std::span<const Access> accesses = is_write ? step.writes() : step.reads();
  if (accesses.empty() || accesses[0].on_stack || before.allocation) return;

  Reach reach{.range = accesses[0].range(),
              .is_write = is_write,
              .may_be_heap = before.process->may_be_heap(accesses[0].address),
              .name = named.variable.name,
              .pointee = named.pointee};
  for (const Access& next : accesses.subspan(1))
    if (next.address == reach.range.end) reach.range.end = next.range().end;

  const Site& site = *step.site;
  if (const Call* const call = step.syscall()) {
    if (call->args.size() > 1 && call->args[1].value == reach.range.start.value)
      reach.pointers = {site.architecture == Architecture::x86_64 ? Register::rsi : Register::rcx};
  } else if (const auto instruction = x86::decode(site.bytes.span(), site.rip, site.architecture)) {
    for (const x86::MemoryOperand& operand : instruction->memory)
      for (const std::optional<Register> reg : {operand.base, operand.index})
        if ((is_write ? operand.written : operand.read) && reg && is_general(*reg) &&
            reg != Register::rsp)
          reach.pointers.push_back(*reg);
  }
  link.reaches.push_back(std::move(reach));
}

// Only what it wrote through a pointer that it was given counts. The rest is its own business.
void add_reach(Link& link, const Folded& folded, const ThreadState& before) {
  const auto written = std::ranges::find_if(
      folded.writes, [&](AddressRange range) { return range.overlaps(link.made.place.memory); });
  if (written == folded.writes.end() || folded.resumed || before.allocation ||
      !folded.freed.empty() || !folded.allocated.empty() ||
      before.process->architecture != Architecture::x86_64)
    return;
  for (const Register reg : std::span(abi::argument_registers).first(2))
    if (before.value_of(reg) == written->start.value)
      return link.reaches.push_back(
          {*written, true, before.process->may_be_heap(written->start), {reg}});
}

}  // namespace ripwalk::analysis
