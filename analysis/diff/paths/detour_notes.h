// Sums up what one side does alone.
#pragma once

#include "analysis/diff/pairing/thread_cursor.h"

namespace ripwalk::analysis::diff {

class DetourNotes {
 public:
  // Takes the lane's head.
  void add(const ThreadCursor& lane);
  Detour finish(const ThreadCursor& lane);

 private:
  void add_call(std::string_view name);

  Detour detour_;
  std::optional<CallLevel> level_;  // the least so far; deeper steps belong to calls
  // The last step that made a value worth telling. It may be gone by the end, so these are copies.
  struct Made {
    const Site* site = nullptr;
    std::optional<RegisterValue> in_register;
    Access in_variable{};
  };
  Made made_;
};

// The lane's head as a place where paths meet.
StepLocation meeting_location(const ThreadCursor& lane);

}  // namespace ripwalk::analysis::diff
