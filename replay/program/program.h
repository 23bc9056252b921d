// The traced process as it is at any time: its files, threads, registers and memory.
#pragma once

#include <vector>

#include "replay/program/module_files.h"
#include "replay/program/stages.h"
#include "replay/timeline_names.h"

namespace ripwalk::replay {

class Program {
 public:
  Program(Timeline& timeline, std::vector<std::string> folders);

  const std::vector<Stage>& stages() const { return stages_; }
  const Stage& stage_at(Time time);
  ModuleFiles& files() { return files_; }

  std::vector<ThreadNumber> threads_at(Time time) {
    return timeline_.chunk(time.chunk)->threads_at(time.index, timeline_.process());
  }
  KnownRegisters registers_at(Cursor cursor) {
    return timeline_.chunk(cursor.time.chunk)->registers_at(cursor.time.index, cursor.thread);
  }

  class MemoryAt : public MemoryReader {
   public:
    MemoryAt(Program& program, Cursor cursor) : program_(program), cursor_(cursor) {}
    // Reads up to the first byte that is unknown.
    size_t read(Address address, std::span<uint8_t> into) const override;

   private:
    Program& program_;
    Cursor cursor_;
  };

 private:
  enum class Segments : uint8_t { code, read_only };

  size_t read_in_page(Cursor cursor, Address start, std::span<uint8_t> into);
  void settle_from_files(Time time, Address start, std::span<Byte> bytes, Segments segments);
  const RangeSet& unsettled_at(Cursor cursor);

  Timeline& timeline_;
  std::vector<Stage> stages_;
  ModuleFiles files_;
  TracedMemory traced_;
  bool has_folds_ = false;
  std::optional<std::pair<Time, ThreadNumber>> unsettled_for_;  // the start of a run
  RangeSet unsettled_;
};

}  // namespace ripwalk::replay
