#include "tracer/burst/skim.h"

#include "tracer/burst/record_reader.h"
#include "tracer/burst/repair.h"

namespace ripwalk::tracer::burst {
namespace {

// Gives the size of the record.
size_t skim(const TranslatedInstruction& copy, const uint8_t* record, Thread& thread) {
  Registers& registers = thread.registers;
  if (is_refused(copy, record)) return copy.record.size;
  const bool is_taken =
      copy.site->flow == Flow::conditional && x86::is_taken(copy.instruction(), registers);
  if (copy.writes && copy.kind < TranslatedInstruction::Kind::located)
    thread.rseq.see(x86::effective_address(copy.operand, registers),
                    word_at(record + copy.record.after));
  const uint64_t count_before = registers[Register::rcx];
  for (size_t i = 0; i < copy.word_count; ++i)
    registers[copy.words[i]] = word_at(record + i * log_word);
  registers.rip = rip_after(copy, record + copy.record.size, is_taken);
  if (copy.kind != TranslatedInstruction::Kind::repeated) return copy.record.size;
  const uint64_t operand_size = (count_before - registers[Register::rcx]) * copy.operand.size;
  return slot_size(copy.record.before + (copy.reads + 2 * copy.writes) * operand_size);
}

}  // namespace

void skim_blocks(std::span<const uint8_t> log, const CodeCache& cache, Thread& thread) {
  for (const uint8_t* record = log.data(); record < log.data() + log.size();) {
    const Block& block = cache.by_id(word_at(record));
    record += log_word;
    for (const TranslatedInstruction& copy : block.copies) record += skim(copy, record, thread);
  }
}

void skim_part(const Block& block, uint8_t* record, CodeOffset position, Thread& thread) {
  record += log_word;
  for (size_t i = 0; i < block.copies.size() && position > block.marks[i].start; ++i) {
    const TranslatedInstruction& copy = block.copies[i];
    const Marks& marks = block.marks[i];
    if (position < marks.done) return take_back_part(copy, marks, position, record, thread);
    if (position < marks.end) complete_registers(copy, marks, position, record, thread);
    record += skim(copy, record, thread);
  }
}

}  // namespace ripwalk::tracer::burst
