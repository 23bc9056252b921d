// The chains of all of a trace's values at once, made while going forwards. `why` searches
// backwards for one chain, which costs far less, but a page can't search once it is written.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "analysis/origins/call_steps.h"
#include "analysis/origins/history.h"
#include "model/interval_map.h"

namespace ripwalk::analysis {

// Links are numbered from 1, each after those that it is made from.
using LinkId = uint32_t;

class LinkGraph {
 public:
  // A link has its kind, its step and what describes its maker, but no values. It is null where
  // several links only need one number.
  using Listener = std::function<void(const Link* link, std::span<const LinkId> sources)>;

  LinkGraph(Machine& machine, Listener listener)
      : machine_(machine), listener_(std::move(listener)) {}

  // Each must come before the machine has had the event or the step.
  void follow(const Event& event);
  void follow(const ThreadState& thread, const Step& step);

  // The links that made what these hold now, in rising order. `mask` is as in a Place.
  std::vector<LinkId> links_of(const ThreadState& thread, AddressRange memory);
  LinkId link_of(const ThreadState& thread, Register reg, uint64_t mask);

  // For a link that is known from elsewhere.
  LinkId add(const Link* link, std::span<const LinkId> sources);

 private:
  // What made a byte. An event's link is only made once the byte is used, and then says which.
  struct Maker {
    friend bool operator==(const Maker&, const Maker&) = default;
    enum class Kind : uint8_t { unseen, link, event, zero_fill };

    bool is_settled() const { return kind == Kind::link || kind == Kind::zero_fill; }

    Kind kind = Kind::unseen;
    uint32_t number = 0;  // a LinkId, or an index in `events_`
  };
  struct Run {
    friend bool operator==(const Run&, const Run&) = default;

    uint64_t offset = 0;  // from the start of the port
    uint64_t size = 0;
    Maker maker;
  };
  using Runs = std::vector<Run>;
  using RegisterMakers = std::array<std::array<Maker, 64>, register_count>;

  struct Save {
    Register reg;
    Runs in_register;
    Runs in_slot;
  };
  struct ThreadMakers {
    RegisterMakers registers{};
    std::map<uint64_t, RegisterMakers> interrupted;  // as they were before an event, by its number
    std::map<Address, Save> saves;
    const Site* entry = nullptr;  // its first since it ran unseen
    uint64_t entered_at = 0;
  };
  struct Result {
    const Transfer* transfer;
    Runs runs;
  };

  void choose(const ThreadState& thread);
  Maker settled(Maker maker, const Place& place);
  Runs read(const Port& port, std::span<const AddressRange> ranges);
  void write(const Port& port, std::span<const AddressRange> ranges, const Runs& runs);
  Maker add_maker(const Link& link, const Runs& sources);
  Runs copied(const Link& link, Runs runs);

  Runs result_of(const Transfer& transfer, Link& link);
  Runs copy_by(const Transfer& transfer, const Link& link);
  void follow_registers(const HistoryEntry& entry, const Event& event, Maker maker);
  Link link_for(const HistoryEntry& entry, const Event& event);

  Machine& machine_;
  Listener listener_;
  History history_{machine_};
  CallSteps calls_;
  LinkId count_ = 0;
  std::deque<Link> events_;
  std::map<ThreadNumber, ThreadMakers> threads_;
  std::map<ProcessNumber, IntervalMap<Interval<Maker>>> processes_;

  // Of the thread that is being followed or asked about.
  const ThreadState* thread_ = nullptr;
  ThreadMakers* makers_ = nullptr;
  IntervalMap<Interval<Maker>>* memory_ = nullptr;
  PastStep step_;
};

}  // namespace ripwalk::analysis
