// A traced process, from one exec to the next.
#pragma once

#include <memory>
#include <vector>

#include "attach/proc.h"
#include "attach/process_memory.h"
#include "model/machine_stack.h"
#include "tracer/code/code_map.h"
#include "tracer/code/site_cache.h"
#include "tracer/scope/places.h"
#include "tracer/transparency/dispositions.h"

namespace ripwalk::tracer {

struct Thread;
namespace burst {
class Engine;
}

// The part of the run, from main or --from to main's return or --to, in which tracing may happen.
enum class Window : uint8_t { ahead, open, closed };

struct Process {
  // `tid` is one of its live threads.
  Process(ProcessNumber process_number, pid_t process_id, pid_t tid, CodeMap code_map,
          Places scope_places, SiteStore& store);
  ~Process();

  // For /proc, which says little about a leader that has ended.
  pid_t live_tid() const;
  // Learns which of the files is the executable. Under `ld.so prog` none is at first.
  void find_executable(const symbols::AddressSpace& files);
  // The code in this range, or its place in the scope, has changed.
  void forget_code(AddressRange range);
  void forget_all_code();
  // Takes out what the engines have put into the process, when none will run in it again. The
  // thread is fit for an attach::Injection. False if it is frozen, as by its cgroup, so that this
  // has to be tried again. It needs no heap.
  bool undo_changes(Thread& thread, attach::Waiter& waiter);

  ProcessNumber number;
  pid_t pid;
  std::vector<Thread*> threads;  // by number

  attach::ProcessMemory memory;
  attach::ImageLayout layout;
  Architecture architecture = Architecture::x86_64;
  SuspendedStacks stacks;
  CodeMap code;
  Address entry;                      // at which the kernel started it
  bool is_started_by_loader = false;  // as `ld.so prog`
  const symbols::LoadedFile* executable = nullptr;
  SiteCache sites;
  std::unique_ptr<burst::Engine> bursts;  // from the first burst on
  std::optional<uint64_t> latest_turn;    // in ticks; none once its caches have been freed
  bool has_unreported_mappings = true;
  std::vector<AddressRange> reported_mappings;
  std::optional<Address> heap_end;  // as of its latest brk
  AddressRange random_bytes;        // AT_RANDOM
  bool shares_memory = false;       // with another process, as after vfork

  Places places;
  Window window = Window::ahead;
  int busy_threads = 0;  // those that are in scope, or are followed through an IFUNC resolver
  bool lingers = false;  // under the engine for one burst after a --function, which may soon recur

  // Its threads run under an engine, one at a time; otherwise they run natively.
  bool controlled = false;
  std::vector<Address> watched;          // by debug registers, while it runs natively
  bool lacks_breakpoints;                // the debug registers are refused, or don't work
  bool is_ending = false;                // by exit, a fatal signal, or an exec that may yet fail
  bool was_ending = false;               // as of its latest review
  std::optional<siginfo_t> stop_signal;  // its latest, until ripwalk has stopped with it
  bool expects_own_tracer = false;
  bool is_released = false;  // its threads are being detached, for it to trace itself
  Dispositions dispositions;
};

}  // namespace ripwalk::tracer
