#include "tracer/burst/repair.h"

#include <algorithm>

#include "tracer/burst/logged_memory.h"
#include "tracer/process.h"

namespace ripwalk::tracer::burst {
namespace {

x86::Footprint footprint_of(const Copy& copy, const Thread& thread) {
  x86::Footprint footprint;
  x86::locate(copy.instruction(), thread.registers, thread.process->memory, footprint);
  return footprint;
}

void put_back(std::span<const AddressRange> ranges, const Copy& copy, const uint8_t* record,
              const Thread& thread) {
  const x86::Footprint whole = footprint_of(copy, thread);
  const LoggedOperands logged(copy, record, whole);
  for (const AddressRange range : ranges) {
    std::vector<uint8_t> old(range.size());
    old.resize(logged.old.read(range.start, old));
    thread.process->memory.write(range.start, old);
  }
}

}  // namespace

Registers live_registers(const Thread& thread) {
  Registers live = thread.registers;
  thread.copy_registers(live);
  thread.tracee.read_extended_registers(live);
  return live;
}

void complete_record(const Copy& copy, const Marks& marks, CodeOffset position, uint8_t* record,
                     const Thread& thread) {
  const Registers live = live_registers(thread);
  uint8_t* slot = record;
  for (const Register reg : copy.instruction().written) {
    const std::span<const uint8_t> value = live.bytes(reg);
    if (!is_general(reg) || position < marks.registers_logged) std::ranges::copy(value, slot);
    slot += slot_size(value.size());
  }
  slot = record + copy.record.after;
  std::fill(slot, record + copy.record.target, 0);
  for (const AddressRange range : footprint_of(copy, thread).writes)
    slot += thread.process->memory.read(range.start, {slot, range.size()});
}

void take_back(const Copy& copy, const uint8_t* record, const Thread& thread) {
  put_back(footprint_of(copy, thread).writes, copy, record, thread);
}

void take_back_part(const Copy& copy, const Marks& marks, CodeOffset position,
                    const uint8_t* record, const Thread& thread) {
  if (copy.kind != Copy::Kind::repeated || position < marks.instruction) return;
  if (position > marks.instruction) return take_back(copy, record, thread);
  x86::Footprint done;
  x86::locate_done(copy.instruction(), thread.registers, live_registers(thread), done);
  put_back(done.writes, copy, record, thread);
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
