// The contents of heap blocks over time, and of the globals that may point to them. Only the cells
// that were written are painted again, so a step costs the same for any size of heap.
#pragma once

#include <set>

#include "output/html/data/shown_value.h"

namespace ripwalk::output::html {

class HeapTracks {
 public:
  HeapTracks(Pool& pool, HeapBlocks& blocks) : pool_(pool), blocks_(blocks) {}

  void touch(const analysis::ProcessState& process, AddressRange range);
  void paint(StepIndex now, const MemoryView& memory);

  // The members of a HeapData in page/data.js.
  void write(trace::JsonText& json);

 private:
  // The cells of a block under one type, or of a global.
  struct Form {
    StepIndex from = 0;
    ProcessNumber process{};
    StepIndex owned_since = never;
    std::string name;
    uint64_t bytes_left_out = 0;
    std::deque<Type> made_types;
    std::vector<analysis::Value> cells;
    std::vector<Track> tracks;
    bool is_over = false;
  };
  using Cell = std::pair<size_t, size_t>;  // a form, and an index in it
  struct Watched {
    std::set<std::pair<uint64_t, Cell>> by_word;
    std::set<Cell> stale;
    std::set<const Global*> globals;
  };

  size_t add_form(Form form);
  void renew(BlockNumber number, StepIndex now, const MemoryView& memory);
  void paint(Cell cell, StepIndex now, const MemoryView& memory);
  void write_form(trace::JsonText& json, const Form& form) const;
  void write_block(trace::JsonText& json, BlockNumber number) const;

  Pool& pool_;
  HeapBlocks& blocks_;
  std::deque<Form> forms_;
  std::vector<std::vector<size_t>> forms_of_block_;
  std::vector<size_t> forms_of_globals_;
  std::map<ProcessNumber, Watched> processes_;
};

}  // namespace ripwalk::output::html
