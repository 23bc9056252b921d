// Notices whether a trace has anything to say about some memory that a user asks about.
#pragma once

#include <optional>
#include <vector>

#include "analysis/moment/replay.h"
#include "trace/rip/rip_reader.h"

namespace ripwalk::analysis {

class TouchWatch : public ReplayObserver {
 public:
  explicit TouchWatch(std::vector<AddressRange> ranges) : untouched_(std::move(ranges)) {}

  void on_event(const Event& event) override;
  void on_step(const ThreadState& thread, const Step& step, uint64_t number) override;

  // Throws an Error, which names an address that would do, unless each range was touched. It must
  // have seen the position's chunk.
  void require_touched(const Position& position, trace::RipReader& store);

 private:
  void note(AddressRange range);

  std::vector<AddressRange> untouched_;
  std::optional<Address> latest_;
};

}  // namespace ripwalk::analysis
