#include "analysis/origins/stack_fault.h"

#include <algorithm>

namespace ripwalk::analysis {
namespace {

constexpr size_t most_frames = 64;

std::vector<Fault::Array> arrays_below(Address slot, const FrameView& frame) {
  std::vector<Fault::Array> arrays;
  for (const LocalValue& local : frame.locals())
    if (const std::optional<Address> start = local.value.address();
        start && local.value.type->kind == TypeKind::array &&
        *start + local.value.type->size <= slot)
      arrays.push_back({local.value.name, range_at(*start, local.value.type->size)});
  std::ranges::sort(arrays, std::greater(), [](const auto& array) { return array.range.start; });
  return arrays;
}

}  // namespace

// A `ret` faults itself if the address is impossible, and otherwise the fault comes just after it.
bool is_about_bad_return(const Explanation& crash) {
  const Place& subject = crash.subject.place;
  const std::vector<Link>& links = crash.chain.links;
  if (subject.name == "rip")
    return !links.empty() && links[0].site && links[0].site->flow == Flow::ret;
  return crash.at->position.crash->assembly.starts_with("ret") &&
         subject.memory.start == crash.at->thread().registers.values.rsp();
}

std::optional<Fault> find_stack_fault(const Explanation& crash, Fault::Kind kind) {
  const std::vector<Link>& links = crash.chain.links;
  const auto store = std::ranges::find_if(
      links, [](const Link& link) { return link.site && !link.made.place.memory.empty(); });
  // A `call` rightly writes a return address; the callee may have been given a wrong rsp.
  if (store == links.end() || !store->is_in_trace() ||
      (store->site->flow == Flow::call && !store->call))
    return std::nullopt;

  const AddressRange hit = store->made.place.memory;
  const Snapshot then(*crash.trace, {store->step, crash.at->thread().number});
  const Backtrace frames = then.thread().backtrace(then.position.frame, most_frames);
  const auto frame =
      std::ranges::find_if(frames, [&](const Frame& one) { return one.cfa > hit.start; });
  if (frame == frames.end() || hit.start < then.thread().registers.values.rsp())
    return std::nullopt;
  const uint64_t word = word_size(then.thread().process->architecture);
  const AddressRange slot = range_at({hit.start.value / word * word}, word);
  if (kind == Fault::Kind::return_address && slot.end != frame->cfa) return std::nullopt;

  const std::vector<FrameView> views = then.frames(most_frames);
  const size_t index = frame - frames.begin();
  return Fault{.kind = kind,
               .culprit = {store->site, store->step},
               .caller = store->caller,
               .thread = store->thread,
               .reach = {slot, true},
               .frame = std::string(function_of(frame->loc)),
               .arrays = index < views.size() ? arrays_below(slot.start, views[index])
                                              : std::vector<Fault::Array>{}};
}

}  // namespace ripwalk::analysis
