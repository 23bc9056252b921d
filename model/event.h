// What a program did. A live run and a saved trace give the same events; docs/format.md has their
// written form. All but steps own their data or point to things that live as long as sites do.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "model/packed_steps.h"
#include "model/scope.h"
#include "model/step.h"
#include "model/wait.h"

namespace ripwalk {

class StepBatch;

struct Header {
  Architecture architecture = Architecture::x86_64;
  std::string program;  // the executable's path
  std::string build_id;
  std::vector<std::string> argv;
  Scope scope;
  std::string cpu;
  uint32_t vector_size = 16;
  Syntax syntax = Syntax::intel;
  bool attached = false;
  bool aslr = false;
  bool deterministic = false;
};

// A file with code was mapped or unmapped.
struct Module {
  ProcessNumber process{};
  std::string path;
  std::string build_id;
  AddressRange range;  // all of its segments, .bss too
  uint64_t bias = 0;   // runtime address minus ELF address
  bool unmapped = false;
  AddressRange code;  // its executable segments; empty if unknown
};

// A part of the address space was placed or moved. Mappings that are made while tracing show as
// mmap calls; `mapping` is for those that were there before.
struct Region {
  enum class Kind : uint8_t { heap, stack, signal_stack, arguments, environment, random, mapping };

  ProcessNumber process{};
  Kind kind = Kind::heap;
  AddressRange range;
  std::optional<ThreadNumber> thread;  // for stacks
};

// Consecutive steps of one thread, valid until the next event.
struct Steps {
  ThreadNumber thread{};
  uint64_t first = 0;  // the number of steps[0]
  std::span<const Step> steps;
  // If set, it holds just these steps and its maker is done with them: the last sink to see the
  // event may swap it for an empty batch instead of copying from it.
  StepBatch* spent = nullptr;
};

struct MemoryBlock {
  Address address;
  std::vector<uint8_t> bytes;

  AddressRange range() const { return range_at(address, bytes.size()); }
};

// A thread as it is before its next instruction.
struct State {
  enum class Reason : uint8_t {
    start,  // tracing starts or resumes: memory may have changed unseen
    signal_handler,
    signal_return,
    gap,  // a few instructions of the kernel's own code ran unrecorded
  };

  // After a gap in an excerpt, `registers` and `stack` may hold only what has changed. The
  // backtrace then goes out to the first call that still stands, and may be empty if none is new.
  struct Delta {
    // The stack that was known stays so, from the red zone to this far above rsp.
    static constexpr uint64_t stack_bytes = 1024;

    uint64_t calls_ended = 0;  // of those that were open before the gap
    Address stale_below;       // what was known below this is so no longer
  };

  ThreadNumber thread{};
  Reason reason = Reason::start;
  int32_t depth = 0;
  RegisterSubset registers;
  std::vector<MemoryBlock> stack;  // the red zone and the top of the stack
  Backtrace backtrace;
  std::optional<uint64_t> dropped;  // the steps before this one that were left out
  std::optional<Delta> delta;
  std::optional<Wait> wait;
};

// A stretch of folded instructions ended. A call that makes callbacks has several stretches.
struct Folded {
  enum class Ending : uint8_t {
    returned,
    callback,  // traced code was called, or a signal handler
    jumped,    // longjmp or an exception left the call
    cut,       // the thread or the trace ended
  };

  ThreadNumber thread{};
  int32_t depth = 0;
  Call call;
  std::string module;
  bool resumed = false;  // it continues a call after a callback
  Ending ending = Ending::returned;
  uint64_t count = 0;
  RegisterSubset registers;  // those that it changed
  Address cfa;               // its own frames lie below this, and it may have changed all of them
  std::vector<AddressRange> writes;  // elsewhere; sorted and merged
  // What the first bytes of each of those hold in the end: how many are known, and then all of them
  // in a row. Both are empty if none is known.
  std::vector<uint32_t> value_sizes;
  std::vector<uint8_t> values;

  // The heap blocks that it freed, and those that it then left allocated.
  std::vector<Address> freed;
  std::vector<AddressRange> allocated;
  std::optional<Address> unfinished_allocator;  // it was cut inside one, which was given this block

  // Calls visit(range, known bytes) for each of its writes.
  void for_each_write(const auto& visit) const {
    std::span rest(values);
    for (size_t i = 0; i < writes.size(); ++i) {
      const size_t known = value_sizes.empty() ? 0 : value_sizes[i];
      visit(writes[i], rest.first(known));
      rest = rest.subspan(known);
    }
  }
};

// A system call inside a folded stretch.
struct Syscall {
  ThreadNumber thread{};
  Call call;
  std::vector<MemoryBlock> reads;
  std::vector<MemoryBlock> writes;
};

struct Signal {
  ThreadNumber thread{};
  int number = 0;
  std::string name;  // "SIGSEGV"
  int code = 0;      // si_code
  std::optional<Address> fault_address;
  Address rip;  // the instruction that faulted, or that was about to run
  InstructionBytes bytes;
  std::string assembly;
  std::string loc;
  std::string src;
  bool fatal = false;
  Backtrace backtrace;  // if fatal
};

struct ThreadStart {
  ThreadNumber thread{};
  ProcessNumber process{};
  int tid = 0;
  std::string name;  // of a thread that was found running, unless it is its process's
};

// The child starts with its parent's modules, regions and memory. Its ThreadStart follows.
struct Fork {
  ThreadNumber thread{};  // the one that forked
  ProcessNumber parent{};
  ProcessNumber process{};
  int pid = 0;
};

// The process has a new image: its modules, regions and other threads are gone.
struct Exec {
  ThreadNumber thread{};
  ProcessNumber process{};
  Architecture architecture = Architecture::x86_64;
  std::string program;
  std::vector<std::string> argv;
};

// How a process ended: one of the two, or neither if it goes on.
struct ExitStatus {
  std::optional<int> code;
  std::string signal;  // "SIGSEGV"
};

struct Exit {
  ProcessNumber process{};
  std::optional<ThreadNumber> thread;  // set if only this thread ended
  ExitStatus status;
};

// Memory as it is now, which no step need have touched. It may hold secrets, so only a .rip file
// keeps it.
struct MemoryImage {
  // No writer splits memory into longer pieces, unless they are zeros.
  static constexpr size_t max_bytes = 1 << 20;

  ProcessNumber process{};
  AddressRange range;
  std::vector<uint8_t> bytes;  // of all of the range, or none for zeros
};

struct End {
  // Why tracing ended. Only with the first three does the trace cover its whole scope.
  enum class Reason : uint8_t {
    exit,
    signal,
    to,
    max_steps,
    duration,
    released,
    interrupted,
    failure,
    max_size
  };

  uint64_t steps = 0;
  Reason reason = Reason::exit;
  ExitStatus status;

  bool covers_scope() const { return reason <= Reason::to; }
};

// A Function, Global or SourceLine comes once, before the first step that needs it.
using Event = std::variant<Header, Module, Region, const Function*, const Global*,
                           const SourceLine*, Steps, State, Folded, Syscall, Signal, ThreadStart,
                           Fork, Exec, Exit, End, MemoryImage, PackedSteps>;

}  // namespace ripwalk
