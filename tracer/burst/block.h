// A basic block, its copy in the code cache, and what the copy writes to the log.
#pragma once

#include <cstdint>
#include <ranges>
#include <vector>

#include "tracer/burst/layout.h"
#include "tracer/burst/packing_plan.h"
#include "tracer/code/known_site.h"
#include "x86/relocation.h"

namespace ripwalk::tracer::burst {

// A block's record is its id in one word, and then a record for each instruction:
//
//   registers written | each operand before | the written operand after | an indirect target
//
// Each value fills a whole number of words. Addresses aren't logged: they follow from the
// registers. A masked operand's active elements stand side by side. The operands of a `rep` take as
// much room as it touched, and only their total is rounded up.
constexpr size_t log_word = 8;
constexpr size_t slot_size(size_t value_size) {
  return (value_size + log_word - 1) / log_word * log_word;
}

constexpr const char* log_is_intact = "the program leaves the burst engine's log alone";

struct RecordShape {
  uint16_t before = 0;
  uint16_t after = 0;
  uint16_t target = 0;
  uint16_t size = 0;  // for a `rep`, without its operands

  bool has_target() const { return target != size; }
  uint16_t written_before() const { return after - (target - after); }
};

// For an instruction whose record has no target.
inline Address direct_successor(const KnownSite& site, bool is_taken) {
  return is_taken || site.flow > Flow::conditional ? *site.instruction.target : site.next_rip();
}

// One instruction of a block. Replaying most of them needs nothing from outside this.
struct TranslatedInstruction {
  enum class Kind : uint8_t {
    no_memory,
    read,
    write,
    update,  // reads and writes one operand
    two_operands,
    located,  // it takes x86::locate()
    repeated,
  };
  static constexpr size_t max_words = 4;

  const x86::Instruction& instruction() const { return site->instruction; }
  // In the order of the log: at most one is written, and it comes last.
  auto operands() const {
    const std::vector<x86::MemoryOperand>& all = instruction().memory;
    const size_t first = all.size() == 2 && all[0].written;
    return std::views::iota(size_t{0}, all.size()) |
           std::views::transform([&all, first](size_t i) { return &all[i ^ first]; });
  }

  KnownSite* site = nullptr;
  RecordShape record;
  Kind kind = Kind::no_memory;
  uint8_t reads = 0;
  uint8_t writes = 0;
  uint8_t register_count = 0;
  uint8_t word_count = 0;
  std::array<Register, max_words> words{};  // the written registers that fit in a word
  x86::MemoryOperand operand;               // the written one, if any
};

// The parts of one instruction's copy. They say how far a thread had got when it was stopped.
struct Marks {
  CodeOffset start = 0;
  CodeOffset instruction = 0;       // after the operands have been logged
  CodeOffset done = 0;              // from here on it counts as run
  CodeOffset registers_logged = 0;  // the general ones; rsp may be changed after this
  CodeOffset end = 0;
};

// A jump to the copy of `target`, or a trap while there is none.
struct Link {
  static constexpr size_t size = 5;

  CodeOffset place = 0;
  Address target;
};

struct Block {
  AddressRange range() const { return {copies.front().site->rip, copies.back().site->next_rip()}; }
  void gather_traits() const {
    later_traits = 0;
    for (const TranslatedInstruction& copy : std::span(copies).subspan(1))
      later_traits |= copy.site->traits;
    for (const TranslatedInstruction& copy : copies)
      if (copy.site->loads_rsp) later_traits |= trait::loads_rsp;
  }

  mutable std::optional<PackingPlan> packing;  // made when it is first needed
  std::vector<TranslatedInstruction> copies;
  // Of all sites but the first. Replay renews it, since sites get their names as they first run.
  mutable Traits later_traits = 0;
  uint16_t register_total = 0;
  uint16_t access_total = 0;
  uint32_t last_record = 0;  // where that of the last copy starts, after the id
  uint32_t id = 0;
  CodeOffset start = 0;
  CodeOffset entry = 0;
  // The part that traps if the program's code is no longer what was copied.
  CodeOffset check_start = 0;
  CodeOffset check_end = 0;
  CodeOffset committed = 0;  // from here on the cursor is past this block's record
  std::vector<Marks> marks;  // one for each copy
  std::vector<Link> links;
};

}  // namespace ripwalk::tracer::burst
