// What `why` says of the crash that a trace ends in.
#pragma once

#include "output/html/data/links.h"
#include "output/html/data/notes.h"
#include "output/html/recording.h"

namespace ripwalk::output::html {

struct CrashCause {
  // A Blame of page/data.js.
  void write(trace::JsonText& json) const;

  std::vector<Note> notes;  // each leads to a step; the one that tells the most comes first
  std::string subject;
  std::optional<Register> reg;
  std::vector<Address> addresses;
  std::vector<analysis::LinkId> links;
};

// `end` is the trace's last moment. Nothing if no one value is to blame.
std::optional<CrashCause> find_crash_cause(const Recording& recording, StepIndex end, Links& links);

}  // namespace ripwalk::output::html
