#include "analysis/timeline/chunk_threads.h"

#include <algorithm>

namespace ripwalk::analysis {
namespace {

// In steps. A snapshot takes as much room as a hundred of them.
constexpr uint32_t work_between_snapshots = 2048;
constexpr uint32_t work_of_a_run = 32;

}  // namespace

const ChunkThreads::Snapshot* ChunkThreads::Track::snapshot_at(uint32_t index) const {
  const auto next = std::ranges::upper_bound(snapshots, index, {}, &Snapshot::index);
  return next == snapshots.begin() ? nullptr : &next[-1];
}

void ChunkThreads::take_snapshot(uint32_t index, const ThreadState& thread, bool is_live) {
  Track& track = tracks_[thread.number];
  track.process = thread.process->number;
  track.snapshots.push_back({index, is_live, thread.registers});
  track.snapshots.back().registers.values.rip = track.last_rip;
  track.work = 0;
}

void ChunkThreads::note_rips(const Machine& machine) {
  for (auto& [number, track] : tracks_)
    if (track.is_live()) track.last_rip = machine.threads().at(number).next_frame().rip;
}

void ChunkThreads::take_census(uint32_t index, const Machine& machine) {
  for (const auto& [number, thread] : machine.threads()) {
    const auto track = tracks_.find(number);
    const bool is_live = thread.started && !thread.ended;
    if (is_live != (track != tracks_.end() && track->second.is_live()))
      take_snapshot(index, thread, is_live);
  }
}

void ChunkThreads::prepare(const Run& run, size_t position, const Machine& machine) {
  if (run.event<Exit>() || run.event<Exec>()) note_rips(machine);
  if (!run.thread) return;
  Track& track = tracks_[*run.thread];
  // A trace that was filtered may have steps without a State.
  if (track.is_live() ? track.work >= work_between_snapshots : run.has_steps())
    take_snapshot(run.items.first, machine.threads().at(*run.thread), true);
  track.runs.push_back(position);
  track.work += work_of_a_run + run.items.end - run.items.first;
}

void ChunkThreads::follow(const Run& run, const Machine& machine) {
  if (run.event<Exit>() || run.event<Exec>()) take_census(run.items.end, machine);
  if (run.event<State>()) take_snapshot(run.items.end, machine.threads().at(*run.thread), true);
  // The registers that the trace last saw are not those of a crash outside its scope.
  const auto* const signal = run.event<Signal>();
  if (signal && signal->fatal && machine.progress().crashed_later) {
    take_snapshot(run.items.first, machine.threads().at(*run.thread), true);
    tracks_[*run.thread].snapshots.back().registers.present.reset();
  }
}

void ChunkThreads::finish(const Machine& machine) {
  note_rips(machine);
  for (auto& [number, track] : tracks_)
    take_snapshot(UINT32_MAX, machine.threads().at(number), false);
}

std::vector<ThreadNumber> ChunkThreads::live_at(uint32_t index, ProcessNumber process) const {
  std::vector<ThreadNumber> live;
  for (const auto& [number, track] : tracks_) {
    const Snapshot* const snapshot = track.snapshot_at(index);
    if (track.process == process && snapshot && snapshot->is_live) live.push_back(number);
  }
  return live;
}

KnownRegisters ChunkThreads::registers_at(std::span<const Run> runs, uint32_t index,
                                          ThreadNumber thread) const {
  const auto found = tracks_.find(thread);
  const Snapshot* snapshot = found == tracks_.end() ? nullptr : found->second.snapshot_at(index);
  if (!snapshot) return {};
  const Track& track = found->second;
  KnownRegisters registers{snapshot->registers};
  auto position = std::ranges::lower_bound(track.runs, snapshot->index, {},
                                           [&](size_t run) { return runs[run].items.first; });
  for (; position != track.runs.end() && runs[*position].items.end <= index; ++position)
    runs[*position].update(registers, index);
  const Run* const next = position == track.runs.end() ? nullptr : &runs[*position];
  if (next && next->items.first < index) next->update(registers, index);
  const bool is_next = next && next->items.first <= index;
  while (!is_next && snapshot->is_live) ++snapshot;
  const bool goes_on = is_next || (next && next->items.first < snapshot->index);
  registers.values.rip =
      goes_on ? next->rip_at(std::max(index, next->items.first)) : snapshot->registers.values.rip;
  // A program can crash at address 0.
  registers.has_rip = registers.values.rip.value != 0 || (goes_on && next->event<Signal>());
  return registers;
}

}  // namespace ripwalk::analysis
