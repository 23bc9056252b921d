// Trace-event JSON for Perfetto and chrome://tracing: a slice for each call, on a track for each
// thread, with the step number as the time.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "analysis/profile/call_follower.h"
#include "trace/file/output_file.h"

namespace ripwalk::output {

class PerfettoWriter : public analysis::CallFollower {
 public:
  explicit PerfettoWriter(trace::OutputFile& file) : file_(file) {}

  void accept(const Event& event) override;
  void flush() override { file_.flush(); }
  void finish() override;

 private:
  using Stack = analysis::CallingStack;

  void on_enter(Stack& stack) override;
  void on_leave(Stack& stack) override;
  void on_steps(Stack& stack, std::span<const Step> steps) override;
  void on_block(Stack& /*stack*/, const PackedBlock& /*block*/) override {}
  void on_folded(Stack& stack, const Folded& folded) override;

  const std::string& members_of(const analysis::ProfiledFunction& callee);
  void write_name(const Stack& stack, std::string_view what, std::string_view name);
  uint32_t track_of(const Stack& stack);
  // `members` are more of the event's, without braces.
  void write_event(char phase, const Stack& stack, uint64_t time, std::string_view members);

  trace::OutputFile& file_;
  std::vector<std::string> members_;  // by callee id
  std::map<std::pair<uint32_t, size_t>, uint32_t> extra_tracks_;
  std::string program_;
  bool opened_ = false;
};

}  // namespace ripwalk::output
