// The memory that the tracer and the copied code share. Both map it in this order, so distances
// within it are the same on either side.
//
//   Control | log | branch table | code
//   \ read-write / \ read-execute in the program /
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "model/address.h"

namespace ripwalk::tracer::burst {

// Its attach::Mapping::path.
constexpr std::string_view area_path = "/memfd:ripwalk";

// Fuel is the number of instructions that a burst may still run.
constexpr uint32_t max_fuel = 1 << 17;
// Fuel counts down from above this, so its top byte turns zero when it runs out. Such a test needs
// no flags.
constexpr uint32_t fuel_bias = 1 << 24;

// Fuel bounds the log for blocks that write up to this much an instruction. The others stop the
// burst once the log has passed its soft limit.
constexpr size_t usual_record_size = 64;
constexpr size_t log_soft_limit = 2 << 20;
constexpr uint64_t max_rep_iterations = 0xffff;
constexpr size_t max_block_record_size = 2 << 20;

struct Control {
  alignas(64) std::array<uint8_t, 512> fxsave;
  std::array<uint8_t, 64> gather_indices;
  std::array<uint64_t, 16> spilled;  // the program's values of borrowed registers, by number
  std::array<uint64_t, 8> stack;     // for logging code that needs the flags or more registers
  uint64_t target;                   // of the indirect branch that is being looked up
  uint64_t cursor;                   // where the record of the running block starts
  uint64_t rep_count;                // rcx before the running `rep`
  // Negated, for comparing by addition.
  uint64_t minus_log_limit;
  uint64_t minus_stack_limit;
  uint32_t fuel;
  bool may_enter_call;               // zero stops before a system call
  std::array<uint8_t, 16> passable;  // by the number of a trait's bit: zero stops at such sites
};

// A place in the code, counted from its start.
using CodeOffset = uint32_t;

// By the low 16 bits of a branch target, the first check of its chain. Zero leads to the miss trap.
using BranchTable = std::array<CodeOffset, 1 << 16>;

namespace layout {
constexpr size_t log = page_size;
constexpr size_t log_size = log_soft_limit + max_fuel * usual_record_size + max_block_record_size;
constexpr size_t table = log + log_size;
constexpr size_t code = table + sizeof(BranchTable);
constexpr size_t size = code + (112 << 20);
// The memory is a file, so a file-size limit may leave less room for code.
constexpr size_t least_size = code + (16 << 20);
static_assert(sizeof(Control) <= log && table % page_size == 0);
}  // namespace layout

// The tracer's own view of the shared memory.
struct AreaView {
  uint8_t* start = nullptr;
  size_t usable_size = layout::size;

  size_t code_room() const { return usable_size - layout::code; }
  Control& control() const { return *reinterpret_cast<Control*>(start); }
  uint8_t* log() const { return start + layout::log; }
  BranchTable& table() const { return *reinterpret_cast<BranchTable*>(start + layout::table); }
  uint8_t* code() const { return start + layout::code; }
};

}  // namespace ripwalk::tracer::burst
