// One of the two traces, dealt out to a lane for each of its threads.
#pragma once

#include <functional>
#include <map>

#include "analysis/diff/pairing/thread_cursor.h"
#include "analysis/diff/pairing/written_streams.h"
#include "model/event_stream.h"

namespace ripwalk::analysis::diff {

class TraceCursor {
 public:
  // The source starts with a Header.
  TraceCursor(EventSource& source, Follow follow);

  // Reads an event, and gives the threads whose lanes it changed. Only wanted lanes are filled.
  std::vector<ThreadNumber> read(const std::function<bool(ThreadNumber)>& is_wanted);
  void rewind();

  bool at_end() const { return at_end_; }
  ThreadCursor& lane(ThreadNumber thread);
  // These are whole at the end.
  const TraceSummary& summary() const { return summary_; }
  const std::map<ProcessNumber, ExitStatus>& exits() const { return exits_; }
  const WrittenStreams& written() const { return written_; }

 private:
  const Event* next();
  void summarise(const Event& event);
  std::optional<ThreadNumber> owner_of(const Event& event);
  std::optional<ThreadNumber> speaker_for(ProcessNumber process, const Event& event);
  std::vector<ThreadNumber> close_lanes();
  ThreadCursor::Ending ending() const;

  EventSource& source_;
  Machine machine_;
  NoisyFiles files_;
  std::map<ThreadNumber, ThreadCursor> lanes_;
  ThreadCursor* lender_ = nullptr;  // it may hold the source's steps
  std::map<ThreadNumber, ProcessNumber> processes_;
  std::map<ProcessNumber, ThreadNumber> last_to_act_;
  std::map<ProcessNumber, ExitStatus> exits_;
  TraceSummary summary_;
  WrittenStreams written_;
  bool at_end_ = false;
};

// It has an End, and tracing didn't stop early.
bool covers_scope(const TraceSummary& trace);

}  // namespace ripwalk::analysis::diff
