#include "output/html/data/heap_blocks.h"

#include "analysis/heap/typed_block.h"

namespace ripwalk::output::html {

void BlockArrow::write(trace::JsonText& json) const {
  json.object([&] {
    json.key("block").number(block);
    if (offset != 0) json.key("offset").number(offset);
  });
}

BlockNumber HeapBlocks::add(ReachedBlock reached) {
  const auto number = static_cast<BlockNumber>(blocks_.size());
  latest_[{reached.process, reached.block.range.start}] = number;
  changed_.push_back(number);
  blocks_.push_back(reached);
  return number;
}

std::optional<BlockArrow> HeapBlocks::follow(const Type& pointer, Address target,
                                             const analysis::ProcessState& process) {
  const std::optional<analysis::HeapBlock> block =
      block_pointed_to(target, process, live.of(process.number));
  if (!block) return std::nullopt;
  const auto latest = latest_.find({process.number, block->range.start});
  const BlockNumber number =
      latest != latest_.end() && blocks_[latest->second].block.is(*block)
          ? latest->second
          : add({*block, process.number, nullptr, static_cast<StepIndex>(block->allocated.step())});

  const BlockArrow arrow{number, target - block->range.start};
  const Type* const pointee = process.types->pointee_of(pointer);
  if (const Type*& type = blocks_[arrow.block].type;
      is_better_type(*block, type, pointee, arrow.offset)) {
    type = pointee;
    changed_.push_back(arrow.block);
  }
  return arrow;
}

std::optional<BlockArrow> HeapBlocks::follow(const analysis::Value& pointer, StepIndex writer,
                                             Address target,
                                             const analysis::ProcessState& process) {
  const Key key{process.number, *pointer.address()};
  if (const auto stored = pointers_.find(key);
      stored != pointers_.end() && stored->second.writer == writer &&
      stored->second.target == target && blocks_[stored->second.arrow.block].block.freed)
    return stored->second.arrow;
  const std::optional<BlockArrow> arrow = follow(*pointer.type, target, process);
  if (arrow) pointers_[key] = {writer, target, *arrow};
  return arrow;
}

void HeapBlocks::on(const analysis::HeapChange& change) {
  if (change.kind != analysis::HeapChange::Kind::call) return;
  if (const auto latest = latest_.find({change.process, change.effect.freed});
      latest != latest_.end()) {
    analysis::HeapBlock& block = blocks_[latest->second].block;
    if (!block.freed && block.is_freed_by(change)) block.freed = call_of(change);
    changed_.push_back(latest->second);
  }
  // realloc has left the contents where they were.
  const auto latest = latest_.find({change.process, change.effect.allocated.start});
  if (latest == latest_.end()) return;
  if (const ReachedBlock& old = blocks_[latest->second];
      old.block.freed && old.block.freed->done_at == change.step)
    add({{change.effect.allocated, call_of(change)}, change.process, nullptr, old.owned_since});
}

}  // namespace ripwalk::output::html
