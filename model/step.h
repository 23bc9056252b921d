// One executed instruction: its site plus raw values. A step only borrows; a StepBatch owns.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "model/address.h"
#include "model/call.h"
#include "model/frame.h"
#include "model/registers.h"
#include "model/site.h"

namespace ripwalk {

// One instruction's values are recorded up to this many bytes read, and as many written.
constexpr uint64_t max_valued_bytes = 1 << 20;
// Longer accesses are split into entries of these sizes: where values are recorded, and past that.
constexpr uint32_t max_access_size = 4096;
constexpr uint32_t max_valueless_size = 1 << 30;

struct Access {
  Address address;  // the lowest
  Datum value;
  Datum old;  // writes only
  const Name* var;
  uint32_t size;
  bool has_value;  // false where unreadable or past max_valued_bytes
  bool has_old;
  bool on_stack;

  AddressRange range() const { return {address, address + size}; }
  std::span<const uint8_t> bytes() const { return value.bytes(size); }
  std::span<const uint8_t> old_bytes() const { return old.bytes(size); }
};

// What few steps have.
struct StepDetail {
  std::optional<uint64_t> rep;  // iterations
  bool partial = false;
  std::optional<Call> syscall;
  Backtrace backtrace;
};

struct Step {
  const Site* site;
  RegisterValue* first_register;  // in the order of the Register enum
  Access* first_access;           // the reads, then the writes
  StepDetail* detail;             // usually null
  int32_t depth;
  uint32_t read_count;
  uint32_t write_count;
  uint8_t register_count;
  bool taken;  // for Flow::conditional

  std::span<const RegisterValue> registers() const { return {first_register, register_count}; }
  std::span<const Access> reads() const { return {first_access, read_count}; }
  std::span<const Access> writes() const { return {first_access + read_count, write_count}; }
  std::span<const Access> accesses() const { return {first_access, read_count + write_count}; }
  const Call* syscall() const { return detail && detail->syscall ? &*detail->syscall : nullptr; }
};

}  // namespace ripwalk
