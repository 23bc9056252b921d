// A process to attach to, and a ripwalk that is attached to one.
#pragma once

#include "tests/support/files.h"
#include "tests/support/trace.h"

namespace ripwalk::testing {

class Target : public Process {
 public:
  explicit Target(const Words& command) : Process(command, {.piped_input = true}) {}

  std::string id() const { return std::to_string(pid()); }
  Words threads() const;
  // A field of /proc/PID/status for each thread that isn't gone.
  Words status(const std::string& field) const;
  int tracer() const;  // 0 if no thread is traced

  // Until each live thread is in this state of /proc/PID/status, such as 'S' for sleeping.
  void wait_for_state(char state) const;
  void wait_until_untraced() const;
  // Sends a byte, and returns the byte that it answers with.
  char ask(char question) const;
  Outcome finish();
};

// ripwalk attach OPTIONS -o FILE.jsonl PID, once the trace has begun.
class Attached : private TempFolder, public Process {
 public:
  Attached(const Target& target, const Words& options = {});

  TracedRun result() const;
  TracedRun interrupt() const;
};

}  // namespace ripwalk::testing
