// The memory that a record shows, for instructions whose ranges only x86::locate() knows.
#pragma once

#include "tracer/burst/block.h"
#include "tracer/record/accesses.h"
#include "x86/locate.h"

namespace ripwalk::tracer::burst {

struct LoggedOperands {
  LoggedOperands(const TranslatedInstruction& copy, const uint8_t* record,
                 const x86::Footprint& footprint)
      : read(footprint.reads, record + copy.record.before),
        old(footprint.writes,
            is_repeated(copy) ? read.end() : record + copy.record.written_before()),
        now(footprint.writes, is_repeated(copy) ? old.end() : record + copy.record.after) {}

  PackedMemory read;
  PackedMemory old;
  PackedMemory now;

 private:
  static bool is_repeated(const TranslatedInstruction& copy) {
    return copy.kind == TranslatedInstruction::Kind::repeated;
  }
};

}  // namespace ripwalk::tracer::burst
