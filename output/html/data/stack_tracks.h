// The picture of a thread's stack over time. Only the frames that may have changed are painted
// again, so a step costs the same at any depth.
#pragma once

#include <vector>

#include "output/html/data/shown_value.h"
#include "output/text/slot_text.h"
#include "output/text/stack_watch.h"

namespace ripwalk::output::html {

// The page draws this many of the innermost frames.
constexpr size_t drawn_frames = 24;

class StackTracks {
 public:
  explicit StackTracks(Pool& pool) : pool_(pool) {}

  // The thread is about to run `next`, which is null if that isn't known.
  void paint(StepIndex now, const MemoryView& memory, const Site* next);

  void follow(const Step& step, const analysis::ThreadState& before);
  void touch(AddressRange range);
  void touch_contents(AddressRange range);
  void touch_all();
  // The calls that follow have nothing to do with those so far.
  void restart() { open_.clear(); }

  void write(trace::JsonText& json) const;

 private:
  struct OpenFrame {
    Address top;
    StepIndex first_seen = 0;
    StepIndex entered = never;  // at its function's first instruction
    bool is_stale = true;
    std::string function;  // it keeps this name after a jump to nowhere
    RangeSet contents;     // where its containers keep what they show
  };

  void match_calls(StepIndex now, const analysis::ThreadState& thread, const Site* next);
  Ref add_frame(const analysis::StackFrame& frame, OpenFrame& open, const MemoryView& memory);
  Ref add_slot(const analysis::StackSlot& slot, OpenFrame& open, const MemoryView& memory);
  size_t first_drawn() const { return open_.size() - std::min(open_.size(), drawn_frames); }

  Pool& pool_;
  StackWatch watch_;
  analysis::StackPainter painter_{analysis::Containers::whole};
  SlotLabels labels_{page_terminal};
  std::vector<OpenFrame> open_;  // outermost first
  const Site* painted_at_ = nullptr;
  Track frame_count_;
  std::vector<Track> frames_;  // for each depth
};

}  // namespace ripwalk::output::html
