#include "analysis/origins/heap_fault.h"

#include <algorithm>
#include <set>

#include "analysis/heap/heap_picture.h"
#include "analysis/machine/number_in.h"
#include "analysis/origins/lookback.h"

namespace ripwalk::analysis {
namespace {

using Kind = Fault::Kind;

bool holds(const HeapBlock& block, AddressRange range) {
  return block.range.start <= range.start && range.end <= block.range.end;
}

uint64_t distance_from(const HeapBlock& block, Address address) {
  return address < block.range.start ? block.range.start - address
                                     : address - std::min(address, block.range.end);
}

std::optional<Fault> fault_of(const Link& link, const Reach& reach, const HeapBlock& block) {
  if (!block.freed && holds(block, reach.range)) return std::nullopt;
  // Library functions read whole vectors around a string, and use only its bytes.
  if (!block.freed && !reach.is_write && reach.range.size() > 8) return std::nullopt;
  const Kind kind = block.freed                             ? Kind::freed
                    : reach.range.start < block.range.start ? Kind::before_start
                                                            : Kind::past_end;
  return Fault{kind, {link.site, link.step}, link.caller, link.thread, reach, block};
}

std::vector<Place> places_of(const Reach& reach) {
  std::vector<Place> places;
  places.reserve(reach.pointers.size());
  for (const Register reg : reach.pointers) places.push_back(register_place(reg, 0xff));
  return places;
}

// Which block a pointer was made for. An address may be made from several, as by new + (p - old).
class Provenance {
 public:
  Provenance(HeapHistory& heap, Lookback& lookback, const Link& link, const Reach& reach,
             size_t& chunks_left)
      : blocks_(heap, link.process, link.step), range_(reach.range) {
    const SearchLimits limits{.is_enough = [this](const Link& origin) { return weigh(origin); }};
    chain = lookback.search({link.thread, link.process, link.step, places_of(reach)}, limits,
                            chunks_left);
  }

  std::optional<HeapBlock> block;  // the nearest to the address
  Chain chain;

 private:
  bool weigh(const Link& origin) {
    const std::optional<HeapBlock> found = blocks_.block_from(origin.allocated, origin.step);
    if (!found) return false;
    const bool is_inside = found->range.contains(range_.start);
    if (is_inside || !block ||
        distance_from(*found, range_.start) < distance_from(*block, range_.start))
      block = found;
    return is_inside;
  }

  HeapHistory::At blocks_;
  AddressRange range_;
};

// Further from its block than this, a pointer into another may as well be that one's.
constexpr uint64_t longest_overrun = 1024;
constexpr uint64_t longest_stray = 1 << 20;

std::optional<Fault> judge(AskedTrace& trace, Lookback& lookback, const Link& link,
                           const Reach& reach, size_t& chunks_left) {
  std::optional<HeapBlock> user =
      HeapHistory::At(trace.heap(), link.process, link.step).block_at(reach.range.start);
  if (user && user->freed) user.reset();

  Provenance origin(trace.heap(), lookback, link, reach, chunks_left);
  std::optional<HeapBlock> meant = origin.block;
  if (meant && !meant->range.contains(reach.range.start)) {
    const uint64_t distance = distance_from(*meant, reach.range.start);
    const bool is_sure = !origin.chain.gave_up && !origin.chain.left_out && !meant->freed;
    if (distance > (user ? longest_overrun : longest_stray) || (user && !is_sure)) meant.reset();
  }
  // realloc has left it where it was.
  if (meant && user && meant->freed && meant->freed->done_at == user->allocated.done_at)
    meant = user;

  std::optional<Fault> fault =
      meant ? fault_of(link, reach, *meant) : fault_by_address(link, reach, trace.heap());
  if (!fault) return fault;
  if (user && !user->is(*fault->block)) fault->victim = user;
  fault->pointer = std::move(origin.chain);
  annotate(trace, {link.step, link.thread}, fault->pointer);
  return fault;
}

// Memory that comes fresh from the kernel may be calloc's, which is rightly zero.
bool is_store(const Link& link) {
  return link.is_in_trace() && link.kind != Link::Kind::system_call;
}

bool was_grown_in_place(const HeapBlock& block, ProcessNumber process, HeapHistory& heap) {
  const std::optional<HeapBlock> before =
      HeapHistory::At(heap, process, block.allocated.step()).block_at(block.range.start);
  return before && !before->freed;
}

const Type* fitting(const Type* type, const HeapBlock& block) {
  return type && count_in(block, *type) > 0 ? type : nullptr;
}

void add_types(Fault& fault, const Chain& chain, const PointeeTable& types) {
  fault.type = fitting(fault.reach.pointee, *fault.block);
  if (!fault.type) fault.type = type_of(*fault.block, fault.pointer, types);
  for (const Link& link : chain.links)
    for (const Reach& reach : link.reaches)
      if (fault.victim && !fault.victim_type && link.step > fault.culprit.step &&
          holds(*fault.victim, reach.range))
        fault.victim_type = fitting(reach.pointee, *fault.victim);
}

}  // namespace

std::optional<Fault> fault_by_address(const Link& link, const Reach& reach, HeapHistory& heap) {
  // glibc unmaps a block of this size, and anything may be mapped there next.
  constexpr uint64_t unmapped_size = 128 << 10;
  if (!reach.may_be_heap) return std::nullopt;
  const std::optional<HeapBlock> block =
      HeapHistory::At(heap, link.process, link.step).block_near(reach.range.start);
  if (!block || (block->freed && (!block->range.contains(reach.range.start) ||
                                  block->range.size() >= unmapped_size)))
    return std::nullopt;
  return fault_of(link, reach, *block);
}

std::optional<Fault> find_heap_fault(AskedTrace& trace, const Chain& chain,
                                     const PointeeTable& types, size_t most_chunks) {
  constexpr size_t most_followed = 4;  // writes, and as many reads
  if (trace.heap().is_empty()) return std::nullopt;
  std::optional<Lookback> lookback;
  for (const bool is_write : {true, false}) {
    std::set<const Site*> followed;
    for (const Link& link : chain.links)
      for (const Reach& reach : link.reaches) {
        if (reach.is_write != is_write || !reach.may_be_heap || !link.site) continue;
        const bool is_followed =
            followed.size() < most_followed && followed.insert(link.site).second;
        if (!is_followed && !fault_by_address(link, reach, trace.heap())) continue;
        if (!lookback || !lookback->covers(link.step))
          lookback.emplace(trace.store(), Moment{link.step, link.thread});
        std::optional<Fault> fault = judge(trace, *lookback, link, reach, most_chunks);
        if (!fault) continue;
        add_types(*fault, chain, types);
        return fault;
      }
  }
  return std::nullopt;
}

std::optional<Fault> find_uninitialised_read(AskedTrace& trace, const Chain& chain,
                                             size_t most_chunks) {
  for (const Link& link : chain.links)
    for (const Reach& reach : link.reaches) {
      if (reach.is_write || !reach.may_be_heap || !link.site || reach.range.size() > 8) continue;
      const std::optional<HeapBlock> block =
          HeapHistory::At(trace.heap(), link.process, link.step).block_at(reach.range.start);
      if (!block || block->freed) continue;
      const auto is_left_over = [&](const Link& writer) {
        return writer.made.place.memory.overlaps(reach.range) && is_store(writer) &&
               writer.step < block->allocated.step();
      };
      if (std::ranges::none_of(chain.links, is_left_over) ||
          was_grown_in_place(*block, link.process, trace.heap()))
        continue;
      // A chain leaves out repeats, so it may lack a later write.
      const Chain writers = search(trace, {link.step, link.thread}, {{{.memory = reach.range}}},
                                   {.only_makers = true}, most_chunks);
      if (writers.gave_up || !std::ranges::all_of(writers.links, is_left_over)) continue;
      return Fault{Kind::uninitialised,
                   {link.site, link.step},
                   link.caller,
                   link.thread,
                   reach,
                   block,
                   fitting(reach.pointee, *block)};
    }
  return std::nullopt;
}

Chain pointer_chain(AskedTrace& trace, const Link& link, const Reach& reach, size_t most_chunks) {
  Chain chain = search(trace, {link.step, link.thread}, places_of(reach), {}, most_chunks);
  annotate(trace, {link.step, link.thread}, chain);
  return chain;
}

const Type* type_of(const HeapBlock& block, const Chain& chain, const PointeeTable& types) {
  for (const Link& link : chain.links)
    if (link.made.type && number_in(link.made.value) == block.range.start.value)
      if (const Type* const type = fitting(types.pointee_of(*link.made.type), block)) return type;
  return nullptr;
}

}  // namespace ripwalk::analysis
