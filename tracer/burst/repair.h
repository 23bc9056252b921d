// Brings a thread that was stopped inside an instruction's copy to one side of that instruction,
// without letting it run: the stop may be a signal's, which must stay as it is.
#pragma once

#include "tracer/burst/code_cache.h"
#include "tracer/thread.h"

namespace ripwalk::tracer::burst {

// As the CPU has them, the borrowed ones too.
Registers live_registers(const Thread& thread);

// For the next four, thread.registers are those before the instruction.

// It has run: these two do what was left of the logging code's work.
void complete_registers(const TranslatedInstruction& copy, const Marks& marks, CodeOffset position,
                        uint8_t* record, const Thread& thread);
void complete_written_value(const TranslatedInstruction& copy, uint8_t* record,
                            const Thread& thread);
// Puts back the stack slot that a call wrote.
void take_back(const TranslatedInstruction& branch, const uint8_t* record, const Thread& thread);
// Puts back the memory that an unfinished instruction wrote. Only a `rep` can have written any.
void take_back_part(const TranslatedInstruction& copy, const Marks& marks, CodeOffset position,
                    const uint8_t* record, const Thread& thread);

// The x87 unit remembers its latest instruction, and fnstenv, fxsave and signal frames show it.
// This replaces a copy's address and opcode by the original's.
void restore_x87_pointer(const attach::Tracee& tracee, const CodeCache& cache, AddressRange code);

}  // namespace ripwalk::tracer::burst
