// A trace as a stopped process that can be run both ways. It knows nothing of GDB's protocol.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replay/motion/navigator.h"

namespace ripwalk::replay {

struct ReplayOptions {
  ProcessNumber process{1};
  std::vector<std::string> folders;  // to look for binaries in
};

class Debuggee {
 public:
  // It is stopped before the process's first step. Throws an Error if there is none.
  // `on_progress` is called often during long work. While resume() runs, it may throw Interrupt.
  Debuggee(trace::RipReader& store, const ReplayOptions& options,
           std::function<void()> on_progress);

  const Stop& resume(const Motion& motion, const Traps& traps);
  // The next resume() goes there. A debugger expects no change but from a resume.
  void aim_at(Cursor cursor);
  Navigator& navigator() { return navigator_; }

  const Stop& stop() const { return stop_; }
  const Signal* signal() { return navigator_.signal_at(stop_.cursor); }
  uint64_t step() const { return chunk_->step_at(stop_.cursor.time.index); }
  bool is_at_end();
  // That the process dies of, if any.
  const std::string& fatal_signal() const { return fatal_signal_; }

  std::vector<ThreadNumber> threads() { return program_.threads_at(stop_.cursor.time); }
  // The kernel's id, or 0.
  int tid_of(ThreadNumber thread) const;
  KnownRegisters registers(ThreadNumber thread) {
    return program_.registers_at({stop_.cursor.time, thread});
  }
  Program::MemoryAt memory() { return {program_, stop_.cursor}; }
  const Stage& stage() const { return *stage_; }
  const ModuleFiles::Found& file_of(const Module& module);
  std::optional<Address> thread_local_block(ThreadNumber thread, const MappedModule& mapped);

  const Header& header() const { return timeline_.outline().header(); }
  const std::vector<Stage>& stages() const { return program_.stages(); }
  bool has_memory_image();

 private:
  Stop find_stop(const Motion& motion, const Traps& traps);
  bool takes_next_hit(const Motion& motion, const Traps& traps);
  void go_to(const Stop& stop);

  Timeline timeline_;
  Program program_;
  Navigator navigator_;
  std::map<ThreadNumber, int> tids_;
  std::string fatal_signal_;
  Stop stop_;
  Direction direction_ = Direction::forward;  // that led to it
  std::shared_ptr<DecodedChunk> chunk_;       // that of the stop
  const Stage* stage_ = nullptr;
  std::optional<Cursor> aim_;
  std::optional<Stop> delayed_;  // by the news of another Stage
};

}  // namespace ripwalk::replay
