// The line on a terminal that counts the steps. A launched program shares that terminal, so the
// line shows only while the cursor is known to be on an empty line, and goes before the program
// next reads or writes there.
#pragma once

#include <chrono>

#include "model/event_stream.h"

namespace ripwalk::cli {

class ProgressLine {
 public:
  enum class Terminal : uint8_t { shared_with_program, own };

  ProgressLine(Terminal terminal, bool follows_forks)
      : is_shared_(terminal == Terminal::shared_with_program), follows_forks_(follows_forks) {}
  ProgressLine(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  // Called many times a second.
  void update(uint64_t steps);
  void clear();

  void expect(const ComingCall& call);
  // From now on there is no telling what is on the terminal.
  void give_up();

 private:
  using Clock = std::chrono::steady_clock;

  bool may_draw() const;
  void expect_use(const ComingCall& call, uint64_t descriptor, bool ends_line);

  bool is_shared_;
  bool follows_forks_;
  Clock::time_point started_ = Clock::now();
  Clock::time_point next_ = started_ + std::chrono::seconds(1);
  uint64_t steps_ = 0;
  bool is_shown_ = false;
  bool is_line_taken_ = false;
  bool has_given_up_ = false;
};

}  // namespace ripwalk::cli
