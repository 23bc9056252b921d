#include "analysis/timeline/chunk_memory.h"

#include <algorithm>

#include "model/block_shape.h"

namespace ripwalk::analysis {
namespace {

constexpr size_t most_entries = 2 << 20;
constexpr size_t entries_of_a_page = 512;  // an empty history takes the room of so many

MemoryEffect::Contents contents_of(bool is_known, std::span<const uint8_t> bytes) {
  return is_known ? MemoryEffect::Contents{Byte::known, bytes.data()} : MemoryEffect::Contents{};
}

// Calls visit(step, its index) for the steps of the run, or at least those that access the page.
void for_steps_near(const Run& run, Address page, const auto& visit) {
  uint32_t index = run.items.first;
  if (const auto* steps = std::get_if<Steps>(&run.held))
    for (const Step& step : steps->steps) visit(step, index++);
  const auto* const packed = std::get_if<PackedSteps>(&run.held);
  const auto is_near = [&](const PackedAccess& access) {
    return access.address + max_vector_size - page < page_size + max_vector_size;
  };
  if (!packed || std::ranges::none_of(packed->accesses, is_near)) return;
  static thread_local StepBatch batch;
  for (const PackedBlock& block : packed->blocks) {
    if (std::ranges::none_of(std::span(block.accesses, block.shape->access_count), is_near)) {
      index += block.shape->step_count;
      continue;
    }
    batch.clear();
    unpack(block, batch);
    for (const Step& step : batch.steps()) visit(step, index++);
  }
}

}  // namespace

void ChunkMemory::start(const Machine& machine) {
  for (const auto& [number, thread] : machine.threads()) {
    if (thread.ended) continue;
    at_start_.try_emplace(thread.process->number, thread.process->memory);
    shared_.try_emplace(thread.process->number, thread.process->shared);
  }
}

void ChunkMemory::follow(const Event& event, uint32_t index, Machine& machine) {
  ChunkChanges changes;
  changes.follow(event, machine);
  for (const auto& [process, changed] : changes.memory) {
    for (const AddressRange range : changed.forgotten.all())
      effects_.push_back({index, process, range});
    for (const AddressRange range : machine.process(process).shared.all())
      shared_[process].add(range);
  }
}

void ChunkMemory::follow(const Run& run, Machine& machine) {
  knows_only_stacks_ = machine.header().scope.one_thread;
  if (const auto* packed = std::get_if<PackedSteps>(&run.held)) return machine.apply(*packed);
  if (const auto* event = std::get_if<const Event*>(&run.held)) {
    follow(**event, run.items.first, machine);
    return note_contents(**event, run);
  }
  const auto& steps = std::get<Steps>(run.held);
  for (uint32_t index = run.items.first; const Step& step : steps.steps) {
    if (step.syscall())
      follow(Steps{steps.thread, 0, {&step, 1}}, index, machine);
    else
      machine.advance(machine.stepping_thread(steps.thread), step);
    ++index;
  }
}

void ChunkMemory::note_contents(const Event& event, const Run& run) {
  const uint32_t index = run.items.first;
  const auto note = [&](const std::vector<MemoryBlock>& blocks, MemoryEffect::Kind kind) {
    for (const MemoryBlock& block : blocks) {
      const MemoryEffect::Contents contents = contents_of(true, block.bytes);
      effects_.push_back({index, run.process, block.range(), kind,
                          kind == MemoryEffect::write ? MemoryEffect::Contents{} : contents,
                          contents});
    }
  };
  if (const auto* state = std::get_if<State>(&event)) {
    note(state->stack, MemoryEffect::other);
    if (const auto& wait = state->wait)
      effects_.push_back({.index = index,
                          .process = run.process,
                          .range = range_at(wait->address, wait->bytes.size()),
                          .after = contents_of(true, wait->bytes)});
  }
  if (const auto* syscall = std::get_if<Syscall>(&event)) {
    note(syscall->reads, MemoryEffect::read);
    note(syscall->writes, MemoryEffect::write);
  }
  if (const auto* folded = std::get_if<Folded>(&event))
    folded->for_each_write([&](AddressRange range, std::span<const uint8_t> known) {
      const Address rest = range.start + known.size();
      effects_.push_back({index,
                          run.process,
                          {range.start, rest},
                          MemoryEffect::write,
                          {},
                          contents_of(true, known)});
      effects_.push_back({index, run.process, {rest, range.end}, MemoryEffect::write});
    });
  if (const auto* image = std::get_if<MemoryImage>(&event))
    effects_.push_back(
        {.index = index,
         .process = image->process,
         .range = image->range,
         .after = {Byte::known, image->bytes.empty() ? nullptr : image->bytes.data()}});
}

void ChunkMemory::add_to(PageHistory& history, MemoryEffect effect, bool on_stack) const {
  const auto shared = shared_.find(effect.process);
  if (!on_stack &&
      (knows_only_stacks_ || (shared != shared_.end() && shared->second.overlaps(effect.range))))
    effect.before = effect.after = {};
  history.add(effect);
}

const PageHistory& ChunkMemory::history(std::span<const Run> runs, ProcessNumber process,
                                        Address address) {
  const AddressRange page = range_at(address - address.value % page_size, page_size);
  if (const auto known = histories_.find({process, page.start}); known != histories_.end())
    return known->second;
  if (entries_ > most_entries) {
    histories_.clear();
    entries_ = 0;
  }
  PageHistory& history = histories_.try_emplace({process, page.start}, page.start).first->second;
  auto next = effects_.begin();
  const auto add_effects_up_to = [&](uint32_t index) {
    for (; next != effects_.end() && next->index <= index; ++next)
      if (next->process == process && next->range.overlaps(page))
        add_to(history, *next, next->kind == MemoryEffect::other);
  };
  const auto add_step = [&](const Step& step, uint32_t index) {
    add_effects_up_to(index);
    for (const Access& access : step.accesses()) {
      if (!access.range().overlaps(page)) continue;
      MemoryEffect effect{index,
                          process,
                          access.range(),
                          MemoryEffect::write,
                          contents_of(access.has_old, access.old_bytes()),
                          contents_of(access.has_value, access.bytes())};
      if (&access < step.first_access + step.read_count) {
        if (!access.has_value) effect.after.state = Byte::open;
        effect.kind = MemoryEffect::read;
        effect.before = effect.after;
      }
      add_to(history, effect, access.on_stack);
    }
  };
  for (const Run& run : runs)
    if (run.process == process) for_steps_near(run, page.start, add_step);
  add_effects_up_to(UINT32_MAX);
  entries_ += history.size() + entries_of_a_page;
  return history;
}

void ChunkMemory::settle_at_start(ProcessNumber process, Address start,
                                  std::span<Byte> bytes) const {
  const auto memory = at_start_.find(process);
  if (memory == at_start_.end()) return;
  for (const MemoryBlock& block : memory->second.blocks_in(range_at(start, bytes.size())))
    for (size_t i = 0; i < block.bytes.size(); ++i)
      if (Byte& byte = bytes[block.address - start + i]; byte.state == Byte::open)
        byte = {Byte::known, block.bytes[i]};
}

}  // namespace ripwalk::analysis
