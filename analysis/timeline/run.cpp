#include "analysis/timeline/run.h"

#include "analysis/machine/thread_state.h"
#include "model/block_shape.h"

namespace ripwalk::analysis {
namespace {

void update_by(std::span<const Step> steps, RegisterSubset& registers) {
  for (const Step& step : steps)
    for (const RegisterValue& value : step.registers()) {
      registers.values.set(value);
      registers.present[index_of(value.reg)] = true;
    }
}

}  // namespace

Address Run::rip_at(uint32_t index) const {
  uint32_t left = index - items.first;
  if (const auto* steps = std::get_if<Steps>(&held)) return steps->steps[left].site->rip;
  if (const auto* packed = std::get_if<PackedSteps>(&held))
    for (const PackedBlock& block : packed->blocks) {
      if (left < block.shape->step_count) return block.shape->members[left].site->rip;
      left -= block.shape->step_count;
    }
  return rip;
}

std::vector<Address> Run::rips() const {
  if (!has_steps()) return {rip};
  std::vector<Address> all;
  all.reserve(items.end - items.first);
  if (const auto* steps = std::get_if<Steps>(&held))
    for (const Step& step : steps->steps) all.push_back(step.site->rip);
  if (const auto* packed = std::get_if<PackedSteps>(&held))
    for (const PackedBlock& block : packed->blocks)
      for (const BlockShape::Member& member : block.shape->members) all.push_back(member.site->rip);
  return all;
}

void Run::update(RegisterSubset& registers, uint32_t end) const {
  uint32_t left = std::min(end, items.end) - items.first;
  if (const auto* folded = event<Folded>()) return overlay(registers, folded->registers);
  if (const auto* steps = std::get_if<Steps>(&held))
    return update_by(steps->steps.first(left), registers);
  const auto* const packed = std::get_if<PackedSteps>(&held);
  if (!packed) return;
  for (const PackedBlock& block : packed->blocks) {
    if (left < block.shape->step_count) {
      static thread_local StepBatch part;
      part.clear();
      unpack(block, part);
      return update_by(part.steps().first(left), registers);
    }
    block.shape->update(registers.values, block.words);
    registers.present |= block.shape->written;
    left -= block.shape->step_count;
  }
}

}  // namespace ripwalk::analysis
