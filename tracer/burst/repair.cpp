#include "tracer/burst/repair.h"

#include <algorithm>

#include "tracer/process.h"
#include "x86/locate.h"

namespace ripwalk::tracer::burst {
Registers live_registers(const Thread& thread) {
  Registers live = thread.registers;
  thread.copy_registers(live);
  thread.tracee.read_extended_registers(live);
  return live;
}

void complete_registers(const TranslatedInstruction& copy, const Marks& marks, CodeOffset position,
                        uint8_t* record, const Thread& thread) {
  const Registers live = live_registers(thread);
  uint8_t* slot = record;
  for (const Register reg : copy.instruction().written) {
    const std::span<const uint8_t> value = live.bytes(reg);
    if (!is_general(reg) || position < marks.registers_logged) std::ranges::copy(value, slot);
    slot += slot_size(value.size());
  }
}

void complete_written_value(const TranslatedInstruction& copy, uint8_t* record,
                            const Thread& thread) {
  if (!copy.writes) return;
  uint8_t* slot = record + copy.record.after;
  std::fill(slot, record + copy.record.target, 0);
  const MemoryReader& memory = thread.process->memory;
  x86::Footprint footprint;
  x86::locate(copy.instruction(), thread.registers, memory, footprint);
  for (const AddressRange range : footprint.writes)
    slot += memory.read(range.start, {slot, range.size()});
}

void take_back(const TranslatedInstruction& branch, const uint8_t* record, const Thread& thread) {
  if (branch.writes)
    thread.process->memory.write(x86::effective_address(branch.operand, thread.registers),
                                 {record + branch.record.written_before(), branch.operand.size});
}

void take_back_part(const TranslatedInstruction& copy, const Marks& marks, CodeOffset position,
                    const uint8_t* record, const Thread& thread) {
  if (copy.kind != TranslatedInstruction::Kind::repeated || !copy.writes ||
      position < marks.instruction)
    return;
  const Registers& before = thread.registers;
  const uint64_t size = copy.operand.size;
  const uint64_t whole = before[Register::rcx] * size;
  const uint64_t done =
      whole - (position == marks.instruction ? thread.tracee.raw().rcx * size : 0);
  // The log has the whole range as it was, from its lowest address up.
  const uint8_t* const old = record + copy.record.before + copy.reads * whole;
  const Address first{before[Register::rdi]};
  if (before[Register::rflags] & flag::direction)
    thread.process->memory.write(first + size - done, {old + whole - done, done});
  else
    thread.process->memory.write(first, {old, done});
}

void restore_x87_pointer(const attach::Tracee& tracee, const CodeCache& cache, AddressRange code) {
  user_fpregs_struct state = tracee.x87_state();
  if (!code.contains({state.rip})) return;
  const auto position = static_cast<CodeOffset>(Address{state.rip} - code.start);
  const Block* const block = cache.at_offset(position);
  if (!block) return;
  const auto marks = std::ranges::find(block->marks, position, &Marks::instruction);
  if (marks == block->marks.end()) return;
  const x86::Instruction& original = block->copies[marks - block->marks.begin()].instruction();
  state.rip = original.rip.value;
  // Most CPUs keep the opcode only when there is an exception.
  if (state.fop != 0 && original.target) state.fop = x86::x87_opcode(original);
  tracee.set_x87_state(state);
}

}  // namespace ripwalk::tracer::burst
