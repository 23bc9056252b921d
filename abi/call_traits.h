// What well-known system calls and library functions do, in one table that all layers ask.
#pragma once

#include <cstdint>
#include <string_view>

#include "model/call.h"

namespace ripwalk::abi {

// Why a call gives other values in each run.
enum class Varies : uint8_t {
  never,
  pointer_guard,
  system_state,
  processor,
  process_id,
  clock,
  random,
};

// What a system call means to a tracer.
enum class Role : uint8_t {
  none,
  exit_thread,
  exit_process,
  exec,
  clone,
  mapping,
  heap,
  signal_action,
  signal_mask,
  signal_stack,
  signal_return,
  rseq,
  yield,
  // Any wake-up cuts these short or fails them with EINTR, even one that only ptrace causes.
  fragile,
  fragile_with_own_mask,
};

struct CallTraits {
  enum Flag : uint32_t {
    reads = 1 << 0,             // a system call that carries the program's data in
    writes = 1 << 1,            // one that carries it out, to its `destination`
    plain_buffer = 1 << 2,      // argument 1 points to that data itself, and not to a vector
    gives_status = 1 << 3,      // it fills a struct stat or statx
    opens = 1 << 4,             // it returns a descriptor for a path
    prints = 1 << 5,            // it puts bytes in the buffer of a stream
    to_stdout = 1 << 6,         // that stream is stdout
    hides_text = 1 << 7,        // its recorded arguments don't tell what it prints
    flushes = 1 << 8,           // it empties the buffer of the stream in argument 0
    allocates = 1 << 9,         // it returns new memory, at an address of its own choice
    leaves_unset = 1 << 10,     // that memory holds whatever was there
    maps = 1 << 11,             // that memory is a new mapping
    frees = 1 << 12,            // it gives heap memory back
    copies = 1 << 13,           // it takes (to, from, size)
    fills_buffer = 1 << 14,     // it takes (buffer, size), and fills all of that
    spawns = 1 << 15,           // it starts another process
    built_in = 1 << 16,         // compilers expand it or work it out, even without -O
    elidable = 1 << 17,         // an optimiser may drop an allocation together with its release
    uses_malloc_key = 1 << 18,  // glibc's code for it reads the key that spots double frees
    relays = 1 << 19,  // it sends data to its `destination`, but not from one plain list of buffers
    runs_at_exit = 1 << 20,       // it registers an exit handler
    remaps = 1 << 21,             // it moves or resizes a mapping
    unmaps = 1 << 22,             // it takes (address, size), and that mapping may be gone
    discards = 1 << 23,           // it takes (address, size), and those bytes may be gone
    maps_unknown_size = 1 << 24,  // it maps or unmaps memory whose size no argument gives
    takes_clone_flags = 1 << 25,  // in argument 0
    takes_clone_args = 1 << 26,   // argument 0 points to a struct clone_args
    lends_memory = 1 << 27,       // its child always runs in the caller's memory
    hides_io = 1 << 28,           // after it, reads and writes need no system call of their own
  };

  uint32_t flags = 0;
  Varies varies = Varies::never;
  Role role = Role::none;
  uint8_t size_factors = 0;  // a bit for each argument that is a factor of the size it allocates
  uint8_t destination = 0;   // the argument with the descriptor or stream that it writes to
  std::string_view same_as;  // compilers and headers turn calls of the one into the other

  bool has(uint32_t any_of) const { return (flags & any_of) != 0; }
};

// The name may be that of a variant, such as __memcpy_chk. An unknown call has no traits.
const CallTraits& traits_of(std::string_view name);

// Without what compilers and headers add: f.isra.0, __f_chk and __isoc99_f are all f.
std::string_view plain_name(std::string_view name);

uint64_t allocated_size(const Call& call);  // 0 if unknown

}  // namespace ripwalk::abi
