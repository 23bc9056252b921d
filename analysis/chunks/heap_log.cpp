#include "analysis/chunks/heap_log.h"

#include <map>
#include <tuple>
#include <utility>

namespace ripwalk::analysis {
namespace {

// What many changes have in common. It is spelled out the first time, and has a number after that.
struct Maker {
  friend auto operator<=>(const Maker&, const Maker&) = default;

  HeapChange::Kind kind{};
  ProcessNumber process{};
  ProcessNumber parent{};
  ThreadNumber thread{};
  bool frees = false;
  bool allocates = false;
  std::array<const Site*, std::tuple_size_v<CallPath>> sites{};
};

Maker maker_of(const HeapChange& change) {
  Maker maker{change.kind,
              change.process,
              change.parent,
              change.thread,
              change.effect.freed.value != 0,
              change.effect.allocated.start.value != 0};
  // A stand-in for a call has no instruction.
  for (size_t i = 0; i < maker.sites.size(); ++i)
    if (const Site* site = change.path[i].site; site && !site->assembly.empty())
      maker.sites[i] = site;
  return maker;
}

void write_maker(trace::ByteWriter& out, const Maker& maker,
                 const trace::Checkpointer::SiteNumbers& number_of) {
  out.number(static_cast<uint64_t>(maker.kind));
  out.number(static_cast<uint64_t>(maker.process));
  out.number(static_cast<uint64_t>(maker.parent));
  out.number(static_cast<uint64_t>(maker.thread));
  out.number(maker.frees);
  out.number(maker.allocates);
  for (const Site* site : maker.sites)
    out.number(site ? number_of(*site, maker.thread) + uint64_t{1} : 0);
}

Maker read_maker(trace::ByteReader& in, trace::RipReader& store) {
  constexpr uint64_t kinds = static_cast<uint64_t>(HeapChange::Kind::fork) + 1;
  Maker maker{static_cast<HeapChange::Kind>(in.number_below(kinds)),
              static_cast<ProcessNumber>(in.number()),
              static_cast<ProcessNumber>(in.number()),
              static_cast<ThreadNumber>(in.number()),
              in.number() != 0,
              in.number() != 0};
  for (const Site*& site : maker.sites)
    if (const uint64_t number = in.number()) site = &store.site(number - 1);
  return maker;
}

std::vector<HeapChange> read_changes(trace::RipReader& store, size_t chunk) {
  const std::string bytes = store.file().section(chunk, trace::Section::heap);
  std::vector<HeapChange> changes;
  std::vector<Maker> makers;
  uint64_t step = store.chunks()[chunk].first_step;
  Address last;
  for (trace::ByteReader in(bytes); !in.empty();) {
    const uint64_t number = in.number_below(makers.size() + 1);
    if (number == makers.size()) makers.push_back(read_maker(in, store));
    const Maker& maker = makers[number];
    HeapChange& change = changes.emplace_back(
        HeapChange{maker.kind, maker.process, maker.parent, maker.thread, step += in.number()});
    for (size_t i = 0; i < maker.sites.size(); ++i) change.path[i].site = maker.sites[i];
    change.path[0].step = step - in.number();
    if (maker.frees) change.effect.freed = last = last + in.signed_number();
    if (!maker.allocates) continue;
    last = last + in.signed_number();
    change.effect.allocated = range_at(last, in.number());
  }
  return changes;
}

}  // namespace

void write_heap_log(trace::ByteWriter& out, std::span<const HeapChange> changes,
                    uint64_t first_step, const trace::Checkpointer::SiteNumbers& number_of) {
  std::map<Maker, size_t> makers;
  uint64_t step = first_step;
  Address last;
  const auto write_address = [&](Address address) {
    out.signed_number(static_cast<int64_t>(address - std::exchange(last, address)));
  };
  for (const HeapChange& change : changes) {
    const auto [entry, is_new] = makers.try_emplace(maker_of(change), makers.size());
    const auto& [maker, number] = *entry;
    out.number(number);
    if (is_new) write_maker(out, maker, number_of);
    out.number(change.step - std::exchange(step, change.step));
    out.number(change.step - change.path[0].step);
    if (maker.frees) write_address(change.effect.freed);
    if (!maker.allocates) continue;
    write_address(change.effect.allocated.start);
    out.number(change.effect.allocated.size());
  }
}

std::vector<HeapChange> read_heap_log(trace::RipReader& store, size_t chunk) {
  return store.guarded(chunk, [&] { return read_changes(store, chunk); });
}

}  // namespace ripwalk::analysis
