#include "tracer/burst/packer.h"

#include "tracer/burst/record_reader.h"
#include "x86/conditions.h"

namespace ripwalk::tracer::burst {

namespace {

// Sites get their names as they first run, which takes Steps.
[[gnu::noinline]] bool make_plan(const Block& block, const CodeCache& cache, const Thread& thread,
                                 Recorder& recorder) {
  if ((block.copies.front().site->traits | block.later_traits) & trait::unnamed) return false;
  block.packing = plan_packing(block, thread.registers.vector_size, recorder.block_shapes());
  if (block.packing->shape) cache.packed_size(block.id) = log_word + block.packing->record_size;
  return true;
}

// False if an access takes more than a packed step can say. Nothing has been recorded then.
[[gnu::always_inline]] inline bool pack_accesses(const PackingPlan& plan,
                                                 const std::array<const uint64_t*, 3>& sources,
                                                 AddressRange unreadable, const Thread& thread,
                                                 Namer& namer, PackedAccess* access) {
  const auto value = [&](PackingPlan::Source source) {
    return sources[source.array][source.index];
  };
  for (const PackingPlan::Operand& operand : plan.operands) {
    Address address{operand.displacement + value(operand.base)};
    if (operand.is_stack_operation) {
      *access++ = {address, {nullptr, true}};
      continue;
    }
    address.value += value(operand.index) * operand.scale;
    if (operand.is_unusual) [[unlikely]]
      address = x86::linear_address(*operand.whole, address.value, thread.registers);
    if (unreadable.contains(address) || thread.rseq.is_at(address)) [[unlikely]]
      return false;
    *access++ = {address, namer.label(address, *operand.site, thread, [&](Register reg) {
                   return value(reg == Register::rsp ? operand.rsp : operand.rbp);
                 })};
  }
  return !namer.drop_new_global();
}

// Runs a few records ahead of the packer, and fetches what that will need of their blocks. A large
// program's don't fit in the CPU's nearer caches.
class Scout {
 public:
  Scout(std::span<const uint8_t> log, const CodeCache& cache)
      : record_(log.data()), end_(log.data() + log.size()), cache_(cache) {}

  [[gnu::always_inline]] void advance() {
    if (record_ >= end_) return;
    const uint64_t id = word_at(record_);
    const uint16_t size = cache_.packed_size(id);
    record_ = size ? record_ + size : end_;
    if (!size) return;
    const Block* const block = &cache_.by_id(id);
    __builtin_prefetch(block);
    if (const Block* const nearer = std::exchange(recent_[count_++ % recent_.size()], block)) {
      __builtin_prefetch(nearer->packing->shape);
      __builtin_prefetch(nearer->packing->operands.data());
    }
  }

 private:
  const uint8_t* record_;
  const uint8_t* end_;
  const CodeCache& cache_;
  std::array<const Block*, 4> recent_{};
  size_t count_ = 0;
};

}  // namespace

Packed pack_blocks(std::span<const uint8_t> log, const CodeCache& cache, AddressRange unreadable,
                   Thread& thread, Recorder& recorder) {
  static constexpr uint64_t zero = 0;
  std::array<const uint64_t*, 3> sources = {&zero, &thread.registers[Register::rax]};
  Namer& namer = recorder.namer();
  const uint8_t* record = log.data();
  const uint8_t* const end = record + log.size();
  Packed packed;
  Scout scout(log, cache);
  for (int lead = 0; lead < 8; ++lead) scout.advance();
  // Each round goes up to a call or a return, after which the scope may be another.
  while (thread.scope.showing == Showing::steps) {
    PackedBatch& batch = recorder.packed_batch_for(thread);
    const Traits eventful = Recorder::eventful_traits(thread);
    const uint64_t allowed = recorder.steps_left();
    const int32_t depth = thread.calls.depth();
    uint64_t steps = 0;
    while (record < end) {
      const Block& block = cache.by_id(word_at(record));
      if (!block.packing && !make_plan(block, cache, thread, recorder)) [[unlikely]]
        break;
      const PackingPlan& plan = *block.packing;
      if (plan.traits & eventful) [[unlikely]]
        break;
      const BlockShape& shape = *plan.shape;
      const auto* const words = reinterpret_cast<const uint64_t*>(record + log_word);
      sources[PackingPlan::Source::record] = words;
      if (steps + shape.step_count > allowed ||
          (plan.has_target && is_refused({words[shape.word_count]})) ||
          !pack_accesses(plan, sources, unreadable, thread, namer, batch.next_accesses()))
          [[unlikely]]
        break;

      shape.update(thread.registers, words);
      const bool taken =
          plan.taken_when >> x86::tested_flags(thread.registers[Register::rflags]) & 1;
      batch.add(shape, words, depth, taken);
      thread.scope.set_registers |= plan.general_writes;
      thread.registers.rip = plan.has_target ? Address{words[shape.word_count]} : plan.next[taken];
      steps += shape.step_count;
      packed.last = &block;
      scout.advance();
      record += log_word + plan.record_size;
      if (shape.flow >= Flow::indirect_jump || batch.full()) break;
    }
    if (steps == 0) break;
    packed.steps += steps;
    recorder.finish(thread, static_cast<const KnownSite&>(*packed.last->packing->shape->last),
                    steps);
  }
  packed.bytes = record - log.data();
  return packed;
}

}  // namespace ripwalk::tracer::burst
