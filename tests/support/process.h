// Runs commands for a test, always under a time limit.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/descriptor.h"

namespace ripwalk::testing {

using Words = std::vector<std::string>;

Words operator+(Words first, const Words& second);

struct RunOptions {
  std::string input;                 // stdin, as a file
  std::optional<Words> environment;  // "NAME=value"; by default the test's own
  std::string folder;                // to start in
  double timeout = 120;              // seconds that each wait may take; then it throws
  bool piped_input = false;          // stdin is a pipe instead, fed by Process::send
};

struct Outcome {
  int status = 0;  // the exit code, or 128+N for signal N
  std::string out;
  std::string err;
};

// A command in the background, in a process group of its own, which is killed when this ends.
class Process {
 public:
  explicit Process(const Words& command, const RunOptions& options = {});
  Process(const Process&) = delete;
  ~Process();

  int pid() const { return pid_; }
  bool running() const;
  char state() const;  // as /proc shows it, such as 'T' for stopped
  // What it has written so far.
  std::string out() const;
  std::string err() const;

  void signal(int number) const;
  void signal_group(int number) const;  // as a terminal sends Ctrl-C
  void send(std::string_view input) const;
  void close_input() { input_ = {}; }

  void wait_for_out(std::string_view text) const;
  void wait_for_err(std::string_view text) const;
  // Throws if the process ends, or time runs out, before `condition` holds.
  void wait_until(std::string_view what, const std::function<bool()>& condition) const;
  Outcome wait() const;

 private:
  std::optional<int> exit_status() const;

  std::string name_;
  double timeout_;
  Descriptor input_;
  Descriptor out_;
  Descriptor err_;
  int pid_ = 0;
};

Outcome run(const Words& command, const RunOptions& options = {});
Outcome run_ripwalk(const Words& arguments, const RunOptions& options = {});
// A bash command line, with pipefail set and the built ripwalk on PATH.
Outcome run_shell(const std::string& line, const RunOptions& options = {});

}  // namespace ripwalk::testing
