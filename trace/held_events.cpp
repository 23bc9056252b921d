#include "trace/held_events.h"

#include <algorithm>
#include <cstring>

#include "model/packed_batch.h"

namespace ripwalk::trace {
namespace {

constexpr size_t step_weight = 3;
constexpr size_t event_weight = 64;
constexpr size_t bytes_per_weight = 32;

template <typename T>
std::span<T> copy_into(Arena<T>& arena, std::span<const T> values) {
  const std::span copy(arena.allocate(values.size()), values.size());
  if (!values.empty()) std::memcpy(copy.data(), values.data(), values.size_bytes());
  return copy;
}

size_t wide_bytes_of(std::span<const Step> steps) {
  size_t bytes = 0;
  for (const Step& step : steps)
    for (const Access& access : step.accesses())
      bytes += access.size * (access.has_value + access.has_old);
  return bytes;
}

}  // namespace

uint64_t footprint_of(const Event& event) {
  uint64_t total = sizeof event;
  const auto add = [&](const std::vector<MemoryBlock>& blocks) {
    for (const MemoryBlock& block : blocks) total += sizeof block + block.bytes.size();
  };
  if (const auto* state = std::get_if<State>(&event)) add(state->stack);
  if (const auto* folded = std::get_if<Folded>(&event)) total += folded->values.size();
  if (const auto* image = std::get_if<MemoryImage>(&event)) total += image->bytes.size();
  if (const auto* syscall = std::get_if<Syscall>(&event)) {
    add(syscall->reads);
    add(syscall->writes);
  }
  return total;
}

Steps HeldEvents::copy(Steps given) {
  // A batch holds on to its room, so only a full one is worth that.
  if (given.spent && given.spent->full()) {
    if (used_ == swapped_.size()) swapped_.emplace_back();
    StepBatch& batch = swapped_[used_++];
    batch.clear();
    std::swap(batch, *given.spent);
    given.steps = batch.steps();
    weight_ += batch.footprint() / bytes_per_weight;
  } else {
    const std::span copies(steps_.allocate(given.steps.size()), given.steps.size());
    std::ranges::transform(given.steps, copies.begin(),
                           [&](const Step& step) { return copied_.add_copy(step); });
    given.steps = copies;
    weight_ += step_weight * copies.size() + wide_bytes_of(copies) / bytes_per_weight;
  }
  given.spent = nullptr;
  return given;
}

PackedSteps HeldEvents::copy(PackedSteps given) {
  weight_ += given.count;
  const PackedSteps lent = given;
  given.words = copy_into(words_, lent.words);
  given.accesses = copy_into(accesses_, lent.accesses);
  // One long copy is far quicker than single stores into memory that another core has just read.
  scratch_.assign(lent.blocks.begin(), lent.blocks.end());
  for (PackedBlock& block : scratch_) {
    block.words = given.words.data() + (block.words - lent.words.data());
    block.accesses = given.accesses.data() + (block.accesses - lent.accesses.data());
  }
  given.blocks = copy_into<PackedBlock>(blocks_, scratch_);
  return given;
}

const HeldEvents::Held& HeldEvents::keep(const Event& event) {
  weight_ += event_weight;
  if (const auto* packed = std::get_if<PackedSteps>(&event))
    return held_.emplace_back(copy(*packed));
  if (const auto* steps = std::get_if<Steps>(&event)) return held_.emplace_back(copy(*steps));
  weight_ += footprint_of(event) / bytes_per_weight;
  return held_.emplace_back(&others_.emplace_back(event));
}

void HeldEvents::keep_control_flow(const Event& event) {
  constexpr size_t most_steps = PackedBatch::max_block_steps;
  static std::array<uint64_t, most_steps * StepShape::max_words> no_words;
  static std::array<PackedAccess, 2 * most_steps> no_accesses;
  const auto* const packed = std::get_if<PackedSteps>(&event);
  if (!packed) {
    keep(event);
    return;
  }
  scratch_.assign(packed->blocks.begin(), packed->blocks.end());
  for (PackedBlock& block : scratch_) {
    const BlockShape& shape = *block.shape;
    block.words = shape.rsp_at || shape.rbp_at
                      ? copy_into<uint64_t>(words_, {block.words, shape.word_count}).data()
                      : no_words.data();
    block.accesses = no_accesses.data();
  }
  held_.emplace_back(PackedSteps{packed->thread, packed->first, packed->count,
                                 copy_into<PackedBlock>(blocks_, scratch_)});
}

void HeldEvents::give_to(EventSink& sink) const {
  for (const Held& held : held_) {
    if (const auto* packed = std::get_if<PackedSteps>(&held))
      sink.accept(*packed);
    else if (const auto* steps = std::get_if<Steps>(&held))
      sink.accept(*steps);
    else
      sink.accept(*std::get<const Event*>(held));
  }
}

void HeldEvents::clear() {
  held_.clear();
  others_.clear();
  weight_ = used_ = 0;
  copied_.clear();
  steps_.clear();
  blocks_.clear();
  accesses_.clear();
  words_.clear();
}

}  // namespace ripwalk::trace
