#include "tracer/burst/packing_plan.h"

#include "model/packed_batch.h"
#include "tracer/burst/plan.h"
#include "x86/conditions.h"
#include "x86/step_shape_of.h"

namespace ripwalk::tracer::burst {

namespace {

static_assert(max_block_length <= PackedBatch::max_block_steps);

using Source = PackingPlan::Source;

std::optional<StepShape> shape_of(const TranslatedInstruction& copy, uint32_t vector_size) {
  const x86::Instruction& instruction = copy.instruction();
  const bool counts = instruction.condition >= x86::Condition::count_zero;
  if (copy.kind >= TranslatedInstruction::Kind::located || copy.reads > 1 || counts ||
      copy.site->loads_rsp)
    return std::nullopt;
  return x86::step_shape_of(instruction, vector_size);
}

// Follows which values the registers have, from one instruction to the next.
class Sources {
 public:
  Sources() {
    for (uint16_t i = 0; Source & source : sources_) source = {Source::registers, i++};
  }

  void add(const TranslatedInstruction& copy, std::vector<PackingPlan::Operand>& operands) {
    const size_t first = operands.size();
    for (const x86::MemoryOperand* operand : copy.operands()) {
      operands.insert(operands.end(), operand->read + operand->written,
                      planned(*operand, *copy.site));
    }
    for (uint16_t i = 0; i < copy.word_count; ++i)
      sources_[index_of(copy.words[i])] = {Source::record, static_cast<uint16_t>(position_ + i)};
    position_ += copy.record.size / log_word;
    for (PackingPlan::Operand& operand : std::span(operands).subspan(first)) {
      operand.rsp = of(Register::rsp);
      operand.rbp = of(Register::rbp);
    }
  }

 private:
  Source of(std::optional<Register> reg) const { return reg ? sources_[index_of(*reg)] : Source{}; }

  PackingPlan::Operand planned(const x86::MemoryOperand& operand, KnownSite& site) const {
    const bool is_unusual = operand.segment_base || operand.address_mask != UINT64_MAX;
    return {.displacement = operand.displacement,
            .base = of(operand.base),
            .index = of(operand.index),
            .scale = operand.scale,
            .is_stack_operation = site.is_stack_operation,
            .is_unusual = is_unusual,
            .site = &site,
            .whole = &operand};
  }

  std::array<Source, index_of(Register::st0)> sources_;
  size_t position_ = 0;
};

}  // namespace

PackingPlan plan_packing(const Block& block, uint32_t vector_size, BlockShapes& shapes) {
  PackingPlan plan{.traits = 0};
  plan.operands.reserve(block.access_total);
  std::vector<BlockShape::Member> members;
  members.reserve(block.copies.size());
  Sources sources;
  for (const TranslatedInstruction& copy : block.copies) {
    const std::optional<StepShape> shape = shape_of(copy, vector_size);
    if (!shape || shape->size * log_word != copy.record.target) return {};
    members.push_back({copy.site, *shape});
    sources.add(copy, plan.operands);
    plan.traits |= copy.site->traits;
    plan.general_writes |= copy.site->general_writes;
    plan.record_size += copy.record.size;
  }
  const TranslatedInstruction& last = block.copies.back();
  plan.shape = &shapes.shape_of(members);
  plan.has_target = last.record.has_target();
  if (last.site->flow == Flow::conditional)
    plan.taken_when = x86::condition_tables[static_cast<size_t>(*last.instruction().condition)];
  if (!plan.has_target)
    plan.next = {direct_successor(*last.site, false),
                 direct_successor(*last.site, plan.taken_when != 0)};
  return plan;
}

}  // namespace ripwalk::tracer::burst
