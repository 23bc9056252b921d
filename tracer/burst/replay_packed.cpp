// The part of Replay that hands blocks on as packed steps. This is the innermost loop of `record`.
#include "tracer/burst/record_reader.h"
#include "tracer/burst/replay.h"
#include "tracer/process.h"
#include "x86/conditions.h"

namespace ripwalk::tracer::burst {

// Null unless the block can be packed, and nothing happens to the scope in it.
[[gnu::always_inline]] inline const PackingPlan* Replay::packing_of(const Block& block) {
  if (!block.packing) [[unlikely]] {
    if ((block.copies.front().site->traits | block.later_traits) & trait::unnamed) return nullptr;
    block.packing = plan_packing(block, thread_.registers.vector_size, recorder_.block_shapes());
  }
  const PackingPlan& plan = *block.packing;
  return plan.shape && recorder_.is_uneventful(thread_, plan.traits, plan.shape->step_count)
             ? &plan
             : nullptr;
}

// False if an access takes more than a packed step can say. Nothing has been recorded then.
[[gnu::always_inline]] inline bool Replay::pack_accesses(const PackingPlan& plan,
                                                         const uint64_t* words,
                                                         PackedAccess* access) {
  constexpr static uint64_t zero = 0;
  const std::array arrays = {&zero, &std::as_const(thread_.registers[Register::rax]), words};
  const auto value = [&](PackingPlan::Source source) { return arrays[source.array][source.index]; };
  Namer& namer = recorder_.namer();
  for (const PackingPlan::Operand& operand : plan.operands) {
    Address address{operand.displacement + value(operand.base) +
                    value(operand.index) * operand.scale};
    if (operand.is_unusual) [[unlikely]]
      address = x86::linear_address(*operand.whole, address.value, thread_.registers);
    if (unreadable_.contains(address) || thread_.rseq.is_at(address)) [[unlikely]]
      return false;
    *access++ = {address, operand.is_stack_operation
                              ? AccessLabel(nullptr, true)
                              : namer.label(address, *operand.site, thread_, [&](Register reg) {
                                  return value(reg == Register::rsp ? operand.rsp : operand.rbp);
                                })};
  }
  return !namer.drop_new_global();
}

const uint8_t* Replay::pack_blocks(const uint8_t* record, const uint8_t* end) {
  Thread& thread = thread_;
  while (record < end && thread.scope.showing == Showing::steps) {
    const Block& block = cache_.by_id(word_at(record));
    const PackingPlan* const plan = packing_of(block);
    if (!plan) break;
    const auto* const words = reinterpret_cast<const uint64_t*>(record + log_word);
    const BlockShape& shape = *plan->shape;
    if (plan->has_target && is_refused({words[shape.word_count]})) break;
    PackedBatch& batch = recorder_.packed_batch_for(thread);
    if (!pack_accesses(*plan, words, batch.next_accesses())) break;

    shape.update(thread.registers, words);
    const bool taken =
        plan->condition && x86::holds(*plan->condition, thread.registers[Register::rflags]);
    batch.add(shape, words, thread.calls.depth(), taken);
    thread.scope.set_registers |= plan->general_writes;
    thread.registers.rip = plan->has_target ? Address{words[shape.word_count]} : plan->next[taken];
    count_ += shape.step_count;
    last_ = &block.copies.back();
    recorder_.finish(thread, static_cast<const KnownSite&>(*shape.last), shape.step_count);
    record += log_word + plan->record_size;
  }
  return record;
}

}  // namespace ripwalk::tracer::burst
