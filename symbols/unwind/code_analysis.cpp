#include "symbols/unwind/code_analysis.h"

#include <deque>
#include <unordered_set>

#include "symbols/byte_cursor.h"
#include "symbols/unwind/code_patterns.h"
#include "x86/instruction.h"

namespace ripwalk::symbols {
namespace {

constexpr size_t max_instructions_from_entry = 4096;
constexpr size_t max_instructions_to_exit = 1024;
constexpr size_t max_exits = 4;

// A register, in terms of rsp and rbp as they were where the walk began; absent if unknown.
using Value = std::optional<Formula>;

Value plus(Value value, int64_t bytes) {
  if (!value || value->load) return std::nullopt;
  value->offset += bytes;
  return value;
}

class StackState {
 public:
  Value rsp = Formula{Register::rsp};
  Value rbp = Formula{Register::rbp};
  Value rbp_slot;  // where rbp was first saved

  void run(const x86::Instruction& instruction) {
    if (instruction.flow == Flow::call || run_frame_instruction(instruction)) return;
    for (const x86::MemoryOperand& operand : instruction.memory) {
      if (!operand.implicit_stack) continue;
      rsp = plus(rsp, operand.written ? -int64_t{operand.size} : int64_t{operand.size});
      return;
    }
    for (const Register reg : instruction.written) {
      if (reg == Register::rsp) rsp.reset();
      if (reg == Register::rbp) rbp.reset();
    }
  }

 private:
  bool run_frame_instruction(const x86::Instruction& instruction) {
    const int64_t word = word_size(instruction.architecture);
    ByteCursor bytes(instruction.bytes.span());
    const auto pop_rbp = [&] {
      load_rbp(rsp);
      rsp = plus(rsp, word);
    };

    if (bytes.take({0x55})) {  // push rbp
      save_rbp(rsp = plus(rsp, -word));
    } else if (bytes.take({0x5d})) {
      pop_rbp();
    } else if (bytes.take({0xc9})) {  // leave
      rsp = plus(rbp, 0);
      pop_rbp();
    } else {
      return (instruction.architecture == Architecture::x86_32 || bytes.take_rex_w()) &&
             run_move(bytes);
    }
    return true;
  }

  bool run_move(ByteCursor& bytes) {
    const auto number = [&](ByteCursor::Pattern with_8_bits, ByteCursor::Pattern with_32_bits) {
      const auto small = bytes.take_with<int8_t>(with_8_bits);
      return small ? small : bytes.take_with<int32_t>(with_32_bits);
    };
    if (bytes.take({0x89, 0xe5}) || bytes.take({0x8b, 0xec})) {  // mov rbp,rsp
      rbp = rsp;
    } else if (bytes.take({0x89, 0xec}) || bytes.take({0x8b, 0xe5})) {  // mov rsp,rbp
      rsp = plus(rbp, 0);
    } else if (const auto taken = number({0x83, 0xec}, {0x81, 0xec})) {  // sub rsp,N
      rsp = plus(rsp, -*taken);
    } else if (const auto freed = number({0x83, 0xc4}, {0x81, 0xc4})) {  // add rsp,N
      rsp = plus(rsp, *freed);
    } else if (const auto moved = number({0x8d, 0x64, 0x24}, {0x8d, 0xa4, 0x24})) {
      rsp = plus(rsp, *moved);  // lea rsp,[rsp+N]
    } else if (const auto reset = number({0x8d, 0x65}, {0x8d, 0xa5})) {
      rsp = plus(rbp, *reset);  // lea rsp,[rbp+N]
    } else if (const auto saved = number({0x89, 0x6c, 0x24}, {0x89, 0xac, 0x24})) {
      save_rbp(plus(rsp, *saved));  // mov [rsp+N],rbp, as Go has it
    } else if (const auto loaded = number({0x8b, 0x6c, 0x24}, {0x8b, 0xac, 0x24})) {
      load_rbp(plus(rsp, *loaded));  // mov rbp,[rsp+N]
    } else {
      return false;
    }
    return true;
  }

  void save_rbp(Value slot) {
    if (rbp_slot) return;
    rbp_slot = slot;
    saved_rbp_ = rbp;
  }

  void load_rbp(Value slot) {
    if (slot && slot == rbp_slot) {
      rbp = saved_rbp_;
      rbp_slot.reset();
    } else {
      rbp = slot;
      if (rbp) rbp->load = true;
    }
  }

  Value saved_rbp_;
};

// Takes every path from `start` while `visit` returns true. Those with the fewest calls come first,
// since a call that never returns may be followed by anything.
template <typename Visit>
void explore(Address start, AddressRange bounds, size_t limit, const MemoryReader& memory,
             Architecture architecture, const Visit& visit) {
  std::deque<std::pair<Address, StackState>> pending{{start, {}}};
  std::unordered_set<uint64_t> seen;
  while (!pending.empty() && seen.size() < limit) {
    auto [rip, state] = pending.front();
    pending.pop_front();
    if (!seen.insert(rip.value).second) continue;
    std::array<uint8_t, max_instruction_size> bytes{};
    const size_t count = bounds.contains(rip) ? memory.read(rip, bytes) : 0;
    const auto instruction = x86::decode({bytes.data(), count}, rip, architecture);
    const Flow flow = instruction ? instruction->flow : Flow::next;
    if (!visit(rip, flow, state)) return;
    if (!instruction || flow == Flow::ret || flow == Flow::indirect_jump ||
        instruction->mnemonic == "hlt" || instruction->mnemonic == "ud2")
      continue;
    state.run(*instruction);
    if ((flow == Flow::jump || flow == Flow::conditional) && instruction->target)
      pending.emplace_front(*instruction->target, state);
    const Address next = instruction->next_rip();
    if (flow != Flow::call && flow != Flow::jump) pending.emplace_front(next, state);
    if (flow == Flow::call && !opens_with_frame_pointer(next, memory))
      pending.emplace_back(next, state);
  }
}

bool is_from_rsp(const Value& value) {
  return value && value->base == Register::rsp && !value->load;
}

}  // namespace

std::optional<FrameRule> rule_from_entry(AddressRange function, Address rip,
                                         const MemoryReader& memory, Architecture architecture) {
  const int64_t word = word_size(architecture);
  std::optional<FrameRule> rule;
  explore(function.start, function, max_instructions_from_entry, memory, architecture,
          [&](Address at, Flow, const StackState& state) {
            if (at != rip) return true;
            if (is_from_rsp(state.rbp))
              rule = FrameRule::after_call(Register::rbp, word - state.rbp->offset, architecture);
            else if (is_from_rsp(state.rsp))
              rule = FrameRule::after_call(Register::rsp, word - state.rsp->offset, architecture);
            if (rule && is_from_rsp(state.rbp_slot))
              rule->restored.push_back(
                  {Register::rbp, {.offset = state.rbp_slot->offset - word, .load = true}});
            return false;
          });
  return rule;
}

std::vector<FrameRule> rules_from_exits(Address rip, const MemoryReader& memory,
                                        Architecture architecture) {
  const int64_t word = word_size(architecture);
  std::vector<FrameRule> returns;
  std::vector<FrameRule> jumps;  // tail calls, unless they are a switch's
  explore(rip, {{}, {~uint64_t{0}}}, max_instructions_to_exit, memory, architecture,
          [&](Address, Flow flow, const StackState& state) {
            if ((flow != Flow::ret && flow != Flow::indirect_jump) || !state.rsp) return true;
            FrameRule rule =
                FrameRule::after_call(*state.rsp->base, state.rsp->offset + word, architecture);
            if (state.rbp) rule.restored.push_back({Register::rbp, *state.rbp});
            (flow == Flow::ret ? returns : jumps).push_back(std::move(rule));
            return returns.size() + jumps.size() < max_exits;
          });
  returns.insert(returns.end(), jumps.begin(), jumps.end());
  return returns;
}

}  // namespace ripwalk::symbols
