// One link of the chain that leads from a value back to where it was made.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/heap/block.h"
#include "analysis/machine/process_state.h"
#include "analysis/moment/place.h"

namespace ripwalk::analysis {

// What a place held at one moment.
struct PlaceValue {
  Place place;
  std::vector<uint8_t> value;  // empty if unknown; all of rflags for flags
  const Type* type = nullptr;
  bool floating = false;
  AddressKind lies_in = AddressKind::unknown;
  std::string variable;  // that a register holds
};

// What came into the program from outside.
struct Input {
  enum class Kind : uint8_t { argument, environment, file };

  Kind kind = Kind::file;
  std::string text;  // the argument, or the file's path: empty for standard input
  size_t index = 0;  // in argv
  std::optional<uint64_t> offset;
};

// Memory off the stack that a link's step or call read or wrote.
struct Reach {
  AddressRange range;
  bool is_write = false;
  bool may_be_heap = false;
  std::vector<Register> pointers;  // that its address was made from
  std::string name;
  const Type* pointee = nullptr;
};

struct Link {
  enum class Kind : uint8_t {
    copy,
    computation,
    doubt,  // a system call that may have changed it; the chain goes on as if it hadn't
    // From here on the chain ends in the link.
    constant,
    stack_address,
    system_call,
    folded_call,
    processor,   // rdtsc, cpuid, rdrand
    kernel,      // for a signal handler
    allocation,  // by an allocator whose steps the trace has
    // From here on no step of the trace made it.
    argument,
    earlier,
  };

  Kind kind = Kind::copy;
  ThreadNumber thread{};
  ProcessNumber process{};
  // The step that made it, or called what did. For the last two kinds, the first step that had it.
  uint64_t step = 0;
  const Site* site = nullptr;     // the step's; null if the trace has no such step
  std::optional<uint64_t> event;  // if no step but an event made it: its number, Steps aside
  uint64_t call_event = 0;  // of a folded call that is resumed: the number of its first stretch
  PlaceValue made;
  std::vector<Place> from;
  std::optional<Call> call;  // the system call or folded call
  std::string parameter;     // that the value is passed as, where it enters traced code
  uint64_t repeats = 0;      // older links by the same instruction that are left out
  std::optional<Input> input;
  Address allocated;  // it is this new block's address
  std::optional<HeapBlock> block;
  CallStep caller;             // the program's own call, if the step is a library's
  std::vector<Reach> reaches;  // none inside an allocator

  bool is_origin() const { return kind >= Kind::constant; }
  bool is_in_trace() const { return kind < Kind::argument; }
};

}  // namespace ripwalk::analysis
