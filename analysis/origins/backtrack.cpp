#include "analysis/origins/backtrack.h"

#include <algorithm>
#include <unordered_map>

#include "analysis/origins/link_kinds.h"
#include "analysis/origins/wanted.h"

namespace ripwalk::analysis {
namespace {

// Enough to see a loop or a recursion go round.
constexpr uint64_t most_links_of_a_site = 3;
// Some 60 MB. A value would have to be made from a million scattered places.
constexpr size_t most_wanted_ranges = 1 << 20;

Place place_of(const Port& port, std::span<const AddressRange> ranges, Piece piece = {}) {
  if (port.kind == Port::Kind::reg)
    return {port.reg, mask_of(port, piece), {}, std::string(port.name)};
  if (ranges.empty()) return {};
  const Address start = ranges[0].start + piece.offset;
  return {.memory = {start, start + std::min(piece.size, ranges.back().end - start)}};
}

class Search {
 public:
  Search(const SearchTarget& target, const SearchLimits& limits)
      : target_(target), limits_(limits), step_(target.step) {
    for (const Place& place : target.places.value_or(std::vector<Place>())) {
      if (place.reg) registers_[target.thread].add(*place.reg, place.mask);
      if (!place.memory.empty()) memory_[target.process].add(place.memory);
    }
  }

  Chain run(History& latest, const Refill& refill) {
    std::vector<AddressRange> writes;
    for (History* history = &latest; !is_done();) {
      if (!history->take(entry_, writes)) {
        const std::optional<Stretch> earlier = refill(needs());
        step_ = earlier ? earlier->end_step : 0;
        if (!earlier) break;
        history = &earlier->history;
        continue;
      }
      const Wanted wanted{registers_[entry_.thread], memory_[entry_.process]};
      if (entry_.kind == HistoryEntry::Kind::steps)
        undo_steps(wanted, *history);
      else
        undo_episode(wanted, writes);
      drop_what_is_settled(wanted);
    }
    chain_.stopped_early = is_full();
    if (chain_.stopped_early || has_enough_ || limits_.only_makers) return std::move(chain_);
    for (auto& [process, memory] : memory_) {
      entry_ = {.thread = target_.thread, .process = process};
      for (const AddressRange part : memory.parts_of(whole_address_space))
        add(Link::Kind::earlier, {.memory = part});
    }
    return std::move(chain_);
  }

 private:
  struct Hit {
    const Transfer* transfer = nullptr;
    std::vector<Piece> pieces;
  };
  struct Seen {
    uint64_t count = 0;
    std::optional<size_t> last_link;
  };

  // Nothing but the counts can change any more.
  bool is_full() const {
    return origins_ == limits_.links && others_ == limits_.links && chain_.left_out > 0;
  }
  bool is_done() const {
    return is_full() || has_enough_ ||
           (target_.places && registers_.empty() && memory_.empty() && saved_.empty());
  }

  Needs needs() const {
    Needs needs{.memory = memory_};
    for (const auto& [thread, wanted] : registers_) needs.registers[thread] = wanted.any();
    if (!target_.places) needs.branching = target_.thread;
    if (!saved_.empty()) needs.event = saved_.rbegin()->first;
    return needs;
  }

  void drop_what_is_settled(const Wanted& wanted) {
    if (wanted.registers.any().none()) registers_.erase(entry_.thread);
    if (wanted.memory.range_count() == 0) memory_.erase(entry_.process);
  }

  Link link_of(Link::Kind kind, const Place& place, const Site* site) const {
    Link link{kind, entry_.thread, entry_.process, step_, site};
    if (entry_.kind != HistoryEntry::Kind::steps && kind != Link::Kind::allocation)
      link.event = entry_.event;
    link.call_event = entry_.call_event;
    link.made.place = place;
    return link;
  }

  // Null if the chain has no room for it.
  Link* add(Link::Kind kind, const Place& place, const Site* site = nullptr) {
    // What was popped turns out not to be what was pushed.
    for (auto pop = pops_.lower_bound(place.memory.start - 7);
         pop != pops_.end() && pop->first < place.memory.end; pop = pops_.erase(pop))
      keep(std::move(pop->second));
    return keep(link_of(kind, place, site));
  }

  // Links of steps are grouped by their site.
  Link* keep(Link link) {
    const Site* const site = link.site;
    Seen* const seen = site ? &seen_[site->id] : nullptr;
    if (seen && ++seen->count > most_links_of_a_site && seen->last_link) {
      ++chain_.links[*seen->last_link].repeats;
      return nullptr;
    }
    size_t& count = link.is_origin() ? origins_ : others_;
    if (count == limits_.links) {
      ++chain_.left_out;
      return nullptr;
    }
    ++count;
    if (seen) seen->last_link = chain_.links.size();
    return &chain_.links.emplace_back(std::move(link));
  }

  void doubt(const Wanted& wanted, const Site* site) {
    if (wanted.memory.range_count() == 0) return;
    add(Link::Kind::doubt, {.memory = wanted.memory.lowest()}, site);
  }

  void follow_destination(const Wanted& wanted) {
    target_.places.emplace();
    const Transfer& transfer = past_.flow->destination;
    Link* const link = add(kind_of(transfer.kind), {.name = "rip"}, past_.site);
    for (const Port& source : transfer.from) {
      const Piece address{0, past_.flow->destination_size};
      wanted.add(source, past_.reads, address);
      if (link) link->from.push_back(place_of(source, past_.reads, address));
    }
  }

  bool wants_branch() const { return !target_.places && entry_.thread == target_.thread; }

  void undo_steps(const Wanted& wanted, History& history) {
    for (const uint64_t first = step_ - entry_.steps; step_ > first && !is_full();) {
      if (!wants_branch())
        step_ -= history.pass_over(step_ - first, wanted.registers.any(), wanted.memory_hull());
      if (step_ == first) break;
      history.take(past_);
      --step_;
      undo_step(wanted);
    }
  }

  void undo_step(const Wanted& wanted) {
    if (wants_branch()) return follow_destination(wanted);
    if (past_.unlisted_writes) doubt(wanted, past_.site);
    if ((past_.flow->outputs() & wanted.registers.any()).none() &&
        std::ranges::none_of(past_.writes,
                             [&](AddressRange range) { return wanted.memory.overlaps(range); }))
      return;
    // All results are taken out before any source goes in, since one place may be both.
    size_t count = 0;
    for (const Transfer& transfer : past_.flow->variants[past_.variant]) {
      if (count == hits_.size()) hits_.emplace_back();
      wanted.find(transfer.to, past_.written_to(transfer.to), hits_[count].pieces);
      if (hits_[count].pieces.empty()) continue;
      hits_[count++].transfer = &transfer;
      if (!transfer.may_keep) wanted.remove(transfer.to, past_.written_to(transfer.to));
    }
    const Hit* shown = nullptr;
    bool goes_on = false;
    for (const Hit& hit : std::span(hits_).first(count)) {
      const bool has_sources = !limits_.only_makers && want_sources(wanted, hit);
      if (hit.transfer->incidental && (has_sources || count > 1)) continue;
      goes_on |= has_sources;
      if (!shown) shown = &hit;
    }
    if (shown) add_step_link(*shown, goes_on);
  }

  // False if the piece lies past the source's end.
  bool want_copied(const Wanted& wanted, const Port& source, Piece piece) {
    const uint32_t element_size = past_.flow->repeated_copy_size;
    if (element_size == 0 || past_.reads.size() != 1 || !past_.reads[0].overlaps(past_.writes[0]))
      return wanted.add(source, past_.read_from(source), piece);
    for (uint64_t offset = piece.offset; offset < piece.offset + piece.size; ++offset) {
      const uint64_t first_held_at =
          x86::source_of_copied_byte(offset, past_.reads[0], past_.writes[0], element_size,
                                     x86::DataFlow::Repetition(past_.variant));
      wanted.add(source, past_.read_from(source), {first_held_at, 1});
    }
    return true;
  }

  bool want_sources(const Wanted& wanted, const Hit& hit) {
    const Transfer& transfer = *hit.transfer;
    const bool copies = kind_of(transfer.kind) == Link::Kind::copy;
    bool any = false;
    for (const Port& source : transfer.from) {
      if (source.kind == Port::Kind::memory && wanted.memory.range_count() >= most_wanted_ranges) {
        any = chain_.gave_up = true;
        continue;
      }
      bool found = false;
      if (copies && !source.is_flags() && !transfer.to.is_flags()) {
        for (const Piece piece : hit.pieces) found |= want_copied(wanted, source, piece);
        if (!found && transfer.kind == Transfer::Kind::copy) continue;
      }
      any |= found || wanted.add(source, past_.read_from(source));
    }
    return any;
  }

  void add_step_link(const Hit& hit, bool goes_on) {
    const Transfer& transfer = *hit.transfer;
    const Piece hull{hit.pieces.front().offset,
                     hit.pieces.back().offset + hit.pieces.back().size - hit.pieces.front().offset};
    Link::Kind kind = kind_of(transfer.kind);
    if (kind == Link::Kind::copy && !goes_on) kind = Link::Kind::constant;
    if (goes_on && kind >= Link::Kind::constant) kind = Link::Kind::computation;
    const Place made = place_of(transfer.to, past_.written_to(transfer.to), hull);
    Link* const link =
        kind == Link::Kind::copy ? add_copy(made, transfer.from[0]) : add(kind, made, past_.site);
    if (link && goes_on)
      for (const Port& source : transfer.from)
        link->from.push_back(place_of(source, past_.read_from(source)));
  }

  // A register that is saved and then restored has not changed, so neither step is shown.
  Link* add_copy(const Place& made, const Port& source) {
    using Keeping = FollowedFlow::Keeping;
    const Keeping keeping = past_.flow->keeping;
    if (keeping == Keeping::by_loader) return nullptr;
    if (keeping == Keeping::restores && made.reg && past_.reads.size() == 1)
      return &(pops_[past_.reads[0].start] = link_of(Link::Kind::copy, made, past_.site));
    if (keeping == Keeping::saves && past_.writes.size() == 1)
      if (const auto pop = pops_.find(past_.writes[0].start);
          pop != pops_.end() && source.is(*pop->second.made.place.reg)) {
        pops_.erase(pop);
        return nullptr;
      }
    return add(Link::Kind::copy, made, past_.site);
  }

  void undo_episode(const Wanted& wanted, std::span<const AddressRange> writes) {
    if (entry_.kind == HistoryEntry::Kind::fork) return undo_fork(wanted);
    undo_registers(wanted);
    if (!entry_.copied.empty() && !limits_.only_makers)
      undo_copy(wanted);
    else
      for (const AddressRange range : writes) {
        for (const AddressRange part : wanted.memory.parts_of(range))
          add(kind_of(entry_.kind), {.memory = part});
        wanted.memory.remove(range);
      }
    if (entry_.unlisted_writes) doubt(wanted, nullptr);
    if (auto saved = saved_.extract(entry_.event)) wanted.registers.add(saved.mapped());
  }

  void undo_registers(const Wanted& wanted) {
    if ((wanted.registers.any() & entry_.restored).any())
      saved_[entry_.saved_at].add(wanted.registers.take(entry_.restored));
    if ((wanted.registers.any() & entry_.registers).none()) return;
    const WantedRegisters made = wanted.registers.take(entry_.registers);
    const bool has_suspects = entry_.suspects.any();
    for (size_t i = 0; i < register_count; ++i) {
      const Register reg = Register::rax + i;
      if (made[reg] == 0) continue;
      Link* const link = add(has_suspects ? Link::Kind::computation : kind_of(entry_.kind),
                             register_place(reg, made[reg]));
      if (link && reg == Register::rax && entry_.allocated.value) {
        link->allocated = entry_.allocated;
        has_enough_ |= limits_.is_enough && limits_.is_enough(*link);
      }
      for (const Register argument : argument_registers) {
        if (!entry_.suspects[index_of(argument)]) continue;
        wanted.registers.add(argument, 0xff);
        if (link) link->from.push_back(register_place(argument, 0xff));
      }
    }
  }

  void undo_copy(const Wanted& wanted) {
    const AddressRange destination = range_at(entry_.copied_to, entry_.copied.size());
    const std::vector<AddressRange> parts = wanted.memory.parts_of(destination);
    wanted.memory.remove(destination);
    for (const AddressRange part : parts) {
      const AddressRange source =
          range_at(entry_.copied.start + (part.start - destination.start), part.size());
      wanted.memory.add(source);
      if (Link* const link = add(Link::Kind::copy, {.memory = part}))
        link->from = {{.memory = source}};
    }
  }

  void undo_fork(const Wanted& parent) {
    if (entry_.child == entry_.process) return;
    if (auto child = memory_.extract(entry_.child))
      for (const AddressRange part : child.mapped().parts_of(whole_address_space))
        parent.memory.add(part);
  }

  SearchTarget target_;
  const SearchLimits& limits_;
  std::map<ThreadNumber, WantedRegisters> registers_;
  std::map<ProcessNumber, RangeSet> memory_;
  std::map<uint64_t, WantedRegisters> saved_;  // by the event before which they are wanted again

  uint64_t step_;  // the number of the oldest step undone
  HistoryEntry entry_;
  PastStep past_;
  std::vector<Hit> hits_;

  Chain chain_;
  std::unordered_map<uint32_t, Seen> seen_;  // by site
  std::map<Address, Link> pops_;             // by the slot, until it is known who wrote that
  bool has_enough_ = false;
  size_t origins_ = 0;
  size_t others_ = 0;
};

}  // namespace

Chain backtrack(History& history, const SearchTarget& target, const SearchLimits& limits,
                const Refill& refill) {
  return Search(target, limits).run(history, refill);
}

}  // namespace ripwalk::analysis
