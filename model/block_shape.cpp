#include "model/block_shape.h"

#include <algorithm>

#include "model/step_batch.h"

namespace ripwalk {

BlockShape::BlockShape(uint32_t number, std::span<const Member> all)
    : id(number),
      step_count(all.size()),
      flow(all.back().site->flow),
      loads_rsp(all.back().site->loads_rsp),
      enters_allocator(all.front().site->enters_allocator()),
      may_leave_function(all.back().site->may_leave_function()),
      first(all.front().site),
      last(all.back().site),
      members(all.begin(), all.end()) {
  std::array<Result, register_count> results;  // NOLINT(*-member-init): only the written are read
  for (const auto& [site, shape] : members) {
    const auto position = [&](size_t at) { return static_cast<uint16_t>(word_count + at); };
    shape.for_each_register([&](Register reg, size_t size, size_t at) {
      results[index_of(reg)] = {position(at), reg, static_cast<uint8_t>(size)};
      written[index_of(reg)] = true;
    });
    if (shape.read_size) accesses.push_back({position(shape.read_at), shape.read_size, false});
    if (shape.write_size) accesses.push_back({position(shape.written_at), shape.write_size, true});
    if (site == last && shape.read_size && shape.read_size <= sizeof(uint64_t))
      last_read_at = position(shape.read_at);
    word_count += shape.size;
  }
  if (written[index_of(Register::rsp)]) rsp_at = results[index_of(Register::rsp)].at;
  if (written[index_of(Register::rbp)]) rbp_at = results[index_of(Register::rbp)].at;
  for (size_t i = 0; i < register_count; ++i)
    if (written[i]) (is_word(results[i].reg) ? word_results : wide_results).push_back(results[i]);
  access_count = accesses.size();
  writes_wide = !wide_results.empty();
}

bool BlockShape::has(std::span<const Member> others) const {
  return std::ranges::equal(members, others, {}, &Member::site, &Member::site);
}

void BlockShape::update_wide(Registers& registers, const uint64_t* words) const {
  for (const Result result : wide_results)
    registers.set({result.reg, result.size, datum_at(words + result.at, result.size)});
}

void unpack(const PackedBlock& block, StepBatch& into) {
  const uint64_t* words = block.words;
  const PackedAccess* accesses = block.accesses;
  for (const auto& [site, shape] : block.shape->members) {
    Step& step = shape.unpack(*site, words, accesses, into);
    step.depth = block.depth;
    step.taken = block.taken && site == block.shape->last;
    words += shape.size;
    accesses += shape.access_count();
  }
}

const BlockShape& BlockShapes::shape_of(std::span<const BlockShape::Member> members) {
  for (auto [known, end] = by_first_site_.equal_range(members.front().site); known != end; ++known)
    if (known->second->has(members)) return *known->second;
  const BlockShape& shape = shapes_.emplace_back(shapes_.size(), members);
  by_first_site_.emplace(shape.first, &shape);
  return shape;
}

void BlockShapes::clear() {
  shapes_.clear();
  by_first_site_.clear();
}

}  // namespace ripwalk
