// What the program printed, and what the C library still holds back of it.
#pragma once

#include <string>
#include <vector>

#include "analysis/machine/thread_state.h"
#include "output/html/data/track.h"

namespace ripwalk::output::html {

class ProgramOutput {
 public:
  void add(const Global& global);
  void add(StepIndex at, const Step& step);
  void add(StepIndex at, const Syscall& syscall);
  // Keeps the call if it printed to stdout, and wrote nothing itself.
  void add(StepIndex at, const Folded& folded, const analysis::ThreadState& thread);

  // The members `output` and `held` of the Steps in page/data.js.
  void write(trace::JsonText& json) const;

 private:
  struct Piece {
    StepIndex at;
    bool is_error;
    std::string bytes;
  };
  struct HeldCall {
    StepIndex at;
    std::string text;
    StepIndex until = never;
  };

  // Keeps the bytes, which lie at `source`, if the call wrote them to stdout or stderr.
  void add_write(StepIndex at, const Call& system_call, Address source,
                 std::span<const uint8_t> bytes);
  bool prints_to_stdout(const Call& call) const;
  void release_held(StepIndex at);
  void append(StepIndex at, bool is_error, std::string_view bytes);

  std::optional<Address> stdout_variable_;
  std::optional<Address> stdout_;  // the FILE, as the program last read it from that variable
  std::optional<Address> cout_;
  std::vector<Piece> pieces_;
  size_t size_ = 0;
  std::vector<HeldCall> held_;
  RangeSet held_memory_;  // what the calls that still wait have written, the buffer among it
  StepIndex last_write_ = never;  // to stdout
};

}  // namespace ripwalk::output::html
