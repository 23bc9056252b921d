// Turns a thread's steps into the calls that it makes, with their arguments and results.
#pragma once

#include <deque>

#include "analysis/diff/calls/callees.h"
#include "analysis/diff/pairing/thread_cursor.h"
#include "analysis/diff/values/effects.h"
#include "model/open_calls.h"

namespace ripwalk::analysis::diff {

struct CallEdge {
  enum class Kind : uint8_t {
    enter,
    leave,
    whole,  // a folded call or system call; its callbacks follow as calls of its caller
  };

  Kind kind = Kind::enter;
  CalleeId callee = 0;
  const Site* site = nullptr;  // of the call, or for `leave` of the return
  uint64_t step = 0;
  const Function* function = nullptr;  // if traced; its parameters name the arguments
  Call call;                           // an argument's type is `unknown` if it couldn't be read
  bool result_is_unused = false;
};

// What is worked out once for each site of a trace.
struct SiteRole {
  std::optional<CalleeId> entry_of;
  Effects effects;
};

class CallReader {
 public:
  CallReader(ThreadCursor& lane, size_t side, ComparedFunctions& callees,
             SiteTable<SiteRole>& roles)
      : lane_(lane), side_(side), callees_(callees), roles_(roles) {}

  // True if there is a head, or the lane has ended.
  bool ready();
  const CallEdge* head() const { return edges_.empty() ? nullptr : &edges_.front(); }
  void pop() { edges_.pop_front(); }

 private:
  struct Open {
    CalleeId callee;
    int32_t depth;
    const Site* entry;
    Address frame_end;  // where its return address is
  };

  SiteRole role_of(const Site& site);
  void take_step(const Step& step);
  void take_folded(Folded folded);
  void enter(CalleeId callee, const Step& step);
  void note_effect();
  void add_whole(Call call, const Site* site, uint64_t step);
  enum class Return : uint8_t { seen, unseen };
  void return_to(CallLevel level, Return how);
  void leave(const std::vector<Open>& calls, Return how);
  void watch_result(const Step& step, const Effects& effects);

  ThreadCursor& lane_;
  size_t side_;
  ComparedFunctions& callees_;
  SiteTable<SiteRole>& roles_;
  OpenCalls<Open> open_;
  std::deque<CallEdge> edges_;
  // For this many more steps the caller is watched, to see what it makes of the last result.
  int watch_left_ = 0;
};

}  // namespace ripwalk::analysis::diff
