#include "analysis/chunks/chunk_changes.h"

#include "analysis/chunks/stored_ranges.h"
#include "analysis/machine/shown_memory.h"
#include "model/event_kinds.h"

namespace ripwalk::analysis {

namespace {

// The one whose memory the event may make unknown, Exec aside.
ProcessState* process_of(const Event& event, Machine& machine) {
  if (const auto thread = acting_thread(event)) return machine.thread(*thread).process;
  if (const auto* region = std::get_if<Region>(&event)) return &machine.process(region->process);
  if (const auto* module = std::get_if<Module>(&event)) return &machine.process(module->process);
  return nullptr;
}

}  // namespace

void ChunkChanges::follow(const Event& event, Machine& machine) {
  ProcessState* const process = process_of(event, machine);
  if (process) process->memory.note_forgotten_in(&memory[process->number].forgotten);
  machine.apply(event);
  if (process) process->memory.note_forgotten_in(nullptr);

  if (const auto thread = acting_thread(event)) {
    threads.insert(*thread);
    Memory& changed = memory[process->number];
    for_each_shown_range(event, [&](AddressRange range) { changed.shown.add(range); });
    if (const auto* syscall = std::get_if<Syscall>(&event))
      for (const MemoryBlock& block : syscall->writes) changed.forgotten.add(block.range());
  }
  if (const auto* signal = std::get_if<Signal>(&event)) {
    signals |= signal_bit(signal->number);
    has_crash |= signal->fatal;
  }
  has_exit |= std::holds_alternative<Exit>(event);
  has_state_or_fold |=
      std::holds_alternative<State>(event) || std::holds_alternative<Folded>(event);
  if (const auto* fork = std::get_if<Fork>(&event)) children[fork->process] = fork->parent;
  if (const auto* image = std::get_if<MemoryImage>(&event)) {
    memory[image->process].shown.add(image->range);
    memory[image->process].forgotten.remove(image->range);
  }
  if (const auto* exec = std::get_if<Exec>(&event)) {
    threads.insert(exec->thread);
    memory[exec->process].forgotten.add(whole_address_space);
  }
}

void ChunkChanges::write(trace::ByteWriter& out) const {
  out.number(signals);
  for (const bool flag : {has_crash, has_exit, has_state_or_fold}) out.number(flag);
  variables.write(out);
  out.number(threads.size());
  for (const ThreadNumber thread : threads) out.number(static_cast<uint64_t>(thread));
  out.number(children.size());
  for (const auto& [child, parent] : children) {
    out.number(static_cast<uint64_t>(child));
    out.number(static_cast<uint64_t>(parent));
  }
  for (const auto& [process, changed] : memory) {
    out.number(static_cast<uint64_t>(process));
    write_ranges(out, changed.shown);
    write_ranges(out, changed.forgotten);
  }
}

ChunkChanges ChunkChanges::read(std::string_view bytes) {
  trace::ByteReader in(bytes);
  ChunkChanges changes{.signals = in.number(),
                       .has_crash = in.number() != 0,
                       .has_exit = in.number() != 0,
                       .has_state_or_fold = in.number() != 0};
  changes.variables.read(in);
  const auto process = [&] { return static_cast<ProcessNumber>(in.number()); };
  for (size_t left = in.count(); left > 0; --left)
    changes.threads.insert(static_cast<ThreadNumber>(in.number()));
  for (size_t left = in.count(); left > 0; --left) changes.children.insert({process(), process()});
  while (!in.empty()) changes.memory.insert({process(), {read_ranges(in), read_ranges(in)}});
  return changes;
}

}  // namespace ripwalk::analysis
