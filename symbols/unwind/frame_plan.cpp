#include "symbols/unwind/frame_plan.h"

#include "symbols/binary.h"
#include "symbols/unwind/code_analysis.h"
#include "symbols/unwind/code_patterns.h"

namespace ripwalk::symbols {
namespace {

// Lazy binding pushes up to two words before it leaves the PLT.
constexpr int64_t max_plt_pushes = 2;

FrameRule after_pushes(int64_t count, Architecture architecture) {
  return FrameRule::after_call(Register::rsp, (count + 1) * word_size(architecture), architecture);
}

// In a prologue or epilogue the rule is the chain's correction: rbp is still, or again, the
// caller's, and the return address is found from rsp.
bool is_on_rbp_chain(const FrameRule& rule, const Routine* routine, const MemoryReader& memory) {
  return rule.cfa.base == Register::rbp ||
         (routine && opens_with_frame_pointer(routine->range.start, memory));
}

void plan_from_row(FramePlan& plan, const CallFrameInfo::Row& row, const LoadedFile& file,
                   const Routine* routine, const MemoryReader& memory) {
  const CallFrameInfo& frames = file.binary().frames();
  plan.is_signal_frame = row.is_signal_frame;
  if (row.rule) plan.rules = {*row.rule};
  plan.via = row.rule && is_on_rbp_chain(*row.rule, routine, memory) ? Via::rbp : Via::cfi;
  // libunwind takes the CFA for the caller's rsp, which in longjmp it is not.
  const bool moves_stack = row.rule && row.rule->find(Register::rsp) && !row.is_signal_frame;
  if (plan.via == Via::cfi && !moves_stack && frames.architecture() == Architecture::x86_64 &&
      frames.entries().find(file.to_elf(plan.inside)))
    plan.method = FramePlan::Method::libunwind;
  else if (row.rule)
    plan.method = FramePlan::Method::rule;
}

}  // namespace

std::vector<FrameRule> guess_rules(const Routine* routine, Address rip, PcKind pc_kind,
                                   const MemoryReader& memory, Architecture architecture) {
  std::vector<FrameRule> rules = rules_from_exits(rip, memory, architecture);
  if (routine && !routine->is_fragment)
    if (const auto rule = rule_from_entry(routine->range, rip, memory, architecture))
      rules.insert(rules.begin(), *rule);
  // Between `push rbp` and `mov rbp,rsp`, in a function that may have no way out.
  if (opens_with_frame_pointer(rip - 1, memory)) rules.push_back(after_pushes(1, architecture));
  // A call through a wild pointer has only pushed its return address.
  if (pc_kind == PcKind::running && (!routine || rules.empty()))
    rules.push_back(after_pushes(0, architecture));
  rules.push_back(FrameRule::rbp_chain(architecture));
  return rules;
}

FramePlan plan_frame(const LoadedFile* file, Address rip, PcKind pc_kind,
                     const MemoryReader& memory, Architecture architecture) {
  // The kernel and makecontext push return addresses that no call precedes.
  const bool after_call = pc_kind == PcKind::calling && follows_call(rip, memory, architecture);
  FramePlan plan{.inside = after_call ? rip - 1 : rip};
  if (file && file->architecture() != architecture) file = nullptr;
  const Routine* const routine = file ? file->routine_at(plan.inside) : nullptr;

  // Not every linker describes its stubs.
  if (routine && routine->is_plt) {
    for (int64_t count = 0; count <= max_plt_pushes; ++count)
      plan.rules.push_back(after_pushes(count, architecture));
    return plan;
  }
  const auto row = file ? file->binary().frames().row_at(file->to_elf(plan.inside)) : std::nullopt;
  // musl and Go don't describe their signal trampolines as such.
  if (!after_call && !(row && row->is_signal_frame))
    if (const auto rule = signal_return_rule(rip, memory, architecture))
      return {FramePlan::Method::rule, Via::cfi, {*rule}, rip, true};

  if (row) plan_from_row(plan, *row, *file, routine, memory);
  if (plan.method == FramePlan::Method::guess) {
    plan.via = Via::rbp;
    plan.rules = guess_rules(routine, rip, pc_kind, memory, architecture);
  }
  return plan;
}

}  // namespace ripwalk::symbols
