#include "symbols/unwind/frame_rule.h"

namespace ripwalk::symbols {

FrameRule FrameRule::after_call(Register base, int64_t offset, Architecture architecture) {
  const int64_t word = word_size(architecture);
  return {.cfa = {base, offset}, .return_address = Formula{.offset = -word, .load = true}};
}

FrameRule FrameRule::rbp_chain(Architecture architecture) {
  const int64_t word = word_size(architecture);
  FrameRule rule = after_call(Register::rbp, 2 * word, architecture);
  rule.restored.push_back({Register::rbp, {.offset = -2 * word, .load = true}});
  return rule;
}

const Formula* FrameRule::find(Register reg) const {
  for (const Restored& each : restored)
    if (each.reg == reg) return &each.value;
  return nullptr;
}

Unwound FrameRule::apply(const FrameRegisters& frame, const MemoryReader& memory,
                         Architecture architecture) const {
  Unwound result;
  const auto evaluate = [&](const Formula& formula) -> std::optional<uint64_t> {
    uint64_t value = (formula.base ? frame[*formula.base] : result.cfa.value) + formula.offset;
    if (architecture == Architecture::x86_32) value = static_cast<uint32_t>(value);
    return formula.load ? memory.read_word({value}, architecture) : value;
  };
  const auto frame_address = evaluate(cfa);
  if (!frame_address) return result;
  result.cfa = {*frame_address};
  const auto rip = return_address ? evaluate(*return_address) : std::nullopt;
  if (!rip) return result;

  FrameRegisters& caller = result.caller.emplace(frame);
  caller.rip = {*rip};
  caller[Register::rsp] = result.cfa.value;
  for (const Restored& each : restored) caller[each.reg] = evaluate(each.value).value_or(0);
  return result;
}

}  // namespace ripwalk::symbols
