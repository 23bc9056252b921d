#include "analysis/origins/link_graph.h"

#include <algorithm>
#include <bit>

#include "analysis/origins/inputs.h"
#include "analysis/origins/link_kinds.h"
#include "analysis/origins/wanted.h"

namespace ripwalk::analysis {
namespace {

constexpr uint64_t all_bytes = ~uint64_t{0};

std::vector<LinkId> link_ids_in(const auto& runs) {
  std::vector<LinkId> ids;
  for (const auto& run : runs)
    if (run.maker.number != 0) ids.push_back(run.maker.number);
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return ids;
}

bool begins_interruption(const Event& event) {
  if (const auto* state = std::get_if<State>(&event))
    return state->reason == State::Reason::signal_handler;
  const auto* const folded = std::get_if<Folded>(&event);
  return folded && !folded->resumed && folded->ending == Folded::Ending::callback;
}

}  // namespace

void LinkGraph::choose(const ThreadState& thread) {
  thread_ = &thread;
  makers_ = &threads_[thread.number];
  memory_ = &processes_[thread.process->number];
}

LinkId LinkGraph::add(const Link* link, std::span<const LinkId> sources) {
  listener_(link, sources);
  return ++count_;
}

LinkGraph::Maker LinkGraph::add_maker(const Link& link, const Runs& sources) {
  return {Maker::Kind::link, add(&link, link_ids_in(sources))};
}

LinkGraph::Maker LinkGraph::settled(Maker maker, const Place& place) {
  Link link{Link::Kind::earlier, thread_->number, thread_->process->number, makers_->entered_at};
  if (maker.kind == Maker::Kind::event) link = events_[maker.number];
  if (link.input && link.input->offset)
    *link.input->offset += place.memory.start - link.made.place.memory.start;
  link.made.place = place;
  if (link.kind == Link::Kind::earlier && !place.reg) {
    link.made.lies_in = thread_->process->kind_of(place.memory.start);
    link.input = start_up_input(place.memory.start, *thread_->process);
  } else if (link.kind == Link::Kind::earlier && makers_->entry) {
    link.parameter = parameter_in(*place.reg, *makers_->entry);
    if (!link.parameter.empty()) link.kind = Link::Kind::argument;
  }
  return add_maker(link, {});
}

LinkGraph::Runs LinkGraph::read(const Port& port, std::span<const AddressRange> ranges) {
  Runs runs;
  const auto append = [&](uint64_t offset, uint64_t size, Maker maker) {
    if (!runs.empty() && runs.back().maker == maker &&
        runs.back().offset + runs.back().size == offset)
      runs.back().size += size;
    else if (size > 0)
      runs.push_back({offset, size, maker});
  };
  if (port.kind == Port::Kind::reg) {
    auto& makers = makers_->registers[index_of(port.reg)];
    for (uint64_t rest = port.mask; rest != 0; rest &= rest - 1) {
      const int byte = std::countr_zero(rest);
      if (const Maker old = makers[byte]; !old.is_settled())
        std::ranges::replace(makers, old, settled(old, {port.reg, port.mask}));
      append(byte - std::countr_zero(port.mask), 1, makers[byte]);
    }
    return runs;
  }
  for (const AddressRange range : ranges) {
    Address at = range.start;
    for (const auto& made : memory_->overlapping(range)) {
      const AddressRange part = intersection(made.range, range);
      append(at - ranges[0].start, part.start - at, {});
      append(part.start - ranges[0].start, part.size(), made.value);
      at = part.end;
    }
    append(at - ranges[0].start, range.end - at, {});
  }
  for (Run& run : runs) {
    if (run.maker.is_settled()) continue;
    const AddressRange part = range_at(ranges[0].start + run.offset, run.size);
    run.maker = settled(run.maker, {.memory = part});
    memory_->insert({part, run.maker});
  }
  return runs;
}

void LinkGraph::write(const Port& port, std::span<const AddressRange> ranges, const Runs& runs) {
  for (const Run& run : runs) {
    if (port.kind == Port::Kind::reg) {
      for (uint64_t rest = mask_of(port, {run.offset, run.size}); rest != 0; rest &= rest - 1)
        makers_->registers[index_of(port.reg)][std::countr_zero(rest)] = run.maker;
      continue;
    }
    for (const AddressRange range : ranges)
      if (const AddressRange part = range_at(ranges[0].start + run.offset, run.size);
          part.overlaps(range))
        memory_->insert({intersection(part, range), run.maker});
  }
}

// Each run gets a link of its own, so that a part of the copy leads only to its own source.
LinkGraph::Runs LinkGraph::copied(const Link& link, Runs runs) {
  for (Run& run : runs)
    if (run.maker.kind == Maker::Kind::link) run.maker = add_maker(link, {run});
  return runs;
}

// A register that is saved and then restored has not changed, so the chain has neither step.
LinkGraph::Runs LinkGraph::copy_by(const Transfer& transfer, const Link& link) {
  using Keeping = FollowedFlow::Keeping;
  const Port& source = transfer.from[0];
  const Keeping keeping = step_.flow->keeping;
  Runs runs = read(source, step_.read_from(source));
  if (keeping == Keeping::by_loader || transfer.incidental) return runs;
  if (keeping == Keeping::restores && step_.reads.size() == 1)
    if (const auto save = makers_->saves.find(step_.reads[0].start);
        save != makers_->saves.end() && transfer.to.is(save->second.reg) &&
        save->second.in_slot == runs)
      return save->second.in_register;
  Runs copy = copied(link, runs);
  if (keeping == Keeping::saves && source.kind == Port::Kind::reg && step_.writes.size() == 1)
    makers_->saves[step_.writes[0].start] = {source.reg, std::move(runs), copy};
  return copy;
}

LinkGraph::Runs LinkGraph::result_of(const Transfer& transfer, Link& link) {
  link.kind = kind_of(transfer.kind);
  const bool is_overlapping = step_.flow->repeated_copy_size != 0 && !step_.reads.empty() &&
                              !step_.writes.empty() && step_.reads[0].overlaps(step_.writes[0]);
  const bool is_bytewise = link.kind == Link::Kind::copy && !transfer.from.empty() &&
                           !transfer.may_keep && !is_overlapping && !transfer.to.is_flags() &&
                           !transfer.from[0].is_flags() &&
                           step_.read_from(transfer.from[0]).size() <= 1;
  if (is_bytewise) {
    Runs runs = copy_by(transfer, link);
    if (!link_ids_in(runs).empty()) {
      const Run last = runs.back();
      const bool repeats_sign = transfer.kind == Transfer::Kind::signed_copy;
      runs.push_back({last.offset + last.size, all_bytes / 2,
                      repeats_sign ? last.maker : Maker{Maker::Kind::zero_fill}});
      return runs;
    }
  }

  Runs sources;
  for (const Port& source : transfer.from)
    std::ranges::copy(read(source, step_.read_from(source)), std::back_inserter(sources));
  const bool goes_on = !link_ids_in(sources).empty();
  if (link.kind == Link::Kind::copy && !goes_on) link.kind = Link::Kind::constant;
  if (goes_on && link.is_origin()) link.kind = Link::Kind::computation;
  if (transfer.may_keep)
    std::ranges::copy(read(transfer.to, step_.written_to(transfer.to)),
                      std::back_inserter(sources));
  const std::span<const AddressRange> written = step_.written_to(transfer.to);
  link.made.place = transfer.to.kind == Port::Kind::reg ? Place{transfer.to.reg}
                    : written.empty()                   ? Place{}
                                                        : Place{.memory = written[0]};
  if (link.kind != Link::Kind::system_call || link.made.place.reg)
    return {{0, all_bytes, add_maker(link, sources)}};
  link.input = link.call ? file_input(link, *link.call, *thread_->process) : std::nullopt;
  events_.push_back(link);
  link.input.reset();
  return {{0, all_bytes, {Maker::Kind::event, static_cast<uint32_t>(events_.size() - 1)}}};
}

void LinkGraph::follow(const ThreadState& thread, const Step& step) {
  const uint64_t number = machine_.progress().steps;
  choose(thread);
  if (!makers_->entry) std::tie(makers_->entry, makers_->entered_at) = std::pair(step.site, number);
  calls_.follow(thread, *step.site, number);
  history_.on_step(thread, step, number);
  bool has_allocated = false;
  HistoryEntry entry;
  for (std::vector<AddressRange> writes; history_.take(entry, writes);) {
    has_allocated |= entry.kind == HistoryEntry::Kind::allocation;
    if (entry.steps > 0) history_.take(step_);
  }

  Link link{.thread = thread.number, .step = number, .site = step.site};
  if (step.syscall()) link.call = *step.syscall();
  // All sources are read before any result is written, since one place may be both.
  std::vector<Result> results;
  for (const Transfer& transfer : step_.flow->variants[step_.variant])
    results.push_back({&transfer, result_of(transfer, link)});
  for (const auto& [transfer, runs] : results)
    write(transfer->to, step_.written_to(transfer->to), runs);
  if (!has_allocated) return;
  link = {Link::Kind::allocation, thread.number};
  const CallStep call = thread.allocation->path[0];
  std::tie(link.site, link.step) = std::pair(call.site, call.site ? call.step : number);
  makers_->registers[index_of(Register::rax)].fill(add_maker(link, {}));
}

Link LinkGraph::link_for(const HistoryEntry& entry, const Event& event) {
  Link link{kind_of(entry.kind), entry.thread, entry.process, machine_.progress().steps};
  if (const auto* folded = std::get_if<Folded>(&event))
    calls_.attribute(link, folded->call, folded->cfa);
  if (const auto* syscall = std::get_if<Syscall>(&event)) {
    calls_.attribute(link, syscall->call, thread_->calls.innermost_cfa());
    if (!syscall->writes.empty()) link.made.place.memory = range_at(syscall->writes[0].address, 1);
    link.input = file_input(link, syscall->call, *thread_->process);
  }
  return link;
}

void LinkGraph::follow_registers(const HistoryEntry& entry, const Event& event, Maker maker) {
  auto& interrupted = makers_->interrupted;
  if (begins_interruption(event)) {
    std::erase_if(interrupted, [&](const auto& one) {
      return std::ranges::count(thread_->interruptions, one.first, &Interruption::event) == 0;
    });
    interrupted[entry.event] = makers_->registers;
  }
  const auto before = interrupted.find(entry.saved_at);
  for (size_t i = 0; i < register_count; ++i) {
    if (entry.restored[i] && before != interrupted.end()) makers_->registers[i] = before->second[i];
    if (entry.registers[i]) makers_->registers[i].fill(maker);
  }
}

void LinkGraph::follow(const Event& event) {
  history_.on_event(event);
  HistoryEntry entry;
  std::vector<AddressRange> writes;
  if (!history_.take(entry, writes)) return;
  choose(machine_.thread(entry.thread));
  if (entry.kind == HistoryEntry::Kind::fork) {
    if (entry.child != entry.process) processes_[entry.child] = *memory_;
    return;
  }

  Link& link = events_.emplace_back(link_for(entry, event));
  Maker maker{Maker::Kind::event, static_cast<uint32_t>(events_.size() - 1)};
  if (entry.kind == HistoryEntry::Kind::unseen) {
    maker = {};
    makers_->entry = nullptr;
    makers_->entered_at = link.step;
  }
  follow_registers(entry, event, maker);
  if (entry.copied.empty()) {
    for (const AddressRange range : writes) memory_->insert({range, maker});
    return;
  }
  Link copy = link;
  copy.kind = Link::Kind::copy;
  copy.from = {{.memory = entry.copied}};
  const AddressRange destination = range_at(entry.copied_to, entry.copied.size());
  write({}, {&destination, 1}, copied(copy, read({}, {&entry.copied, 1})));
}

std::vector<LinkId> LinkGraph::links_of(const ThreadState& thread, AddressRange memory) {
  choose(thread);
  return link_ids_in(read({}, {&memory, 1}));
}

LinkId LinkGraph::link_of(const ThreadState& thread, Register reg, uint64_t mask) {
  choose(thread);
  const std::vector<LinkId> ids = link_ids_in(read({Port::Kind::reg, reg, mask}, {}));
  return ids.size() == 1 ? ids[0] : add(nullptr, ids);
}

}  // namespace ripwalk::analysis
