// Follows why values differ, for one thread of both runs. A label counts only while the two values
// differ, so steps that agree need almost no work, and noise that cancels out is gone.
#pragma once

#include <map>
#include <set>

#include "analysis/diff/pairing/thread_cursor.h"
#include "analysis/diff/values/layout.h"
#include "analysis/diff/values/shadow_memory.h"
#include "analysis/machine/number_in.h"

namespace ripwalk::analysis::diff {

// What the threads of a process share.
struct ProcessLabels {
  explicit ProcessLabels(size_t& pages_left) : memory(pages_left) {}

  ShadowMemory memory;
  Layout layout;
  bool layout_is_stale = true;
};

// What all threads share.
class RunLabels {
 public:
  explicit RunLabels(const Both<Header>& headers);

  ProcessLabels& process(ProcessNumber number);

  // Values pass through folded code and the kernel unseen, but a pair of them is known again.
  void remember(Both<uint64_t> values, Label label) { pairs_[slot_of(values)] = {values, label}; }
  Label recall(Both<uint64_t> values) const {
    const Remembered& pair = pairs_[slot_of(values)];
    return pair.values == values ? pair.label : Label::unseen;
  }
  void remember_ids(Both<uint64_t> ids) { ids_.insert(ids); }
  bool are_ids(Both<uint64_t> values) const { return ids_.contains(values); }

 private:
  struct Remembered {
    Both<uint64_t> values{};
    Label label = Label::unseen;
  };

  static size_t slot_of(Both<uint64_t> values) {
    return (values[0] * 0x9e3779b97f4a7c15 + values[1]) * 0xff51afd7ed558ccd >> 48;
  }

  Both<Layout::Launch> launches_;
  size_t pages_left_ = ShadowMemory::usual_pages;
  std::map<ProcessNumber, ProcessLabels> processes_;
  std::vector<Remembered> pairs_ = std::vector<Remembered>(1 << 16);
  std::set<Both<uint64_t>> ids_;
};

class ThreadLabels {
 public:
  ThreadLabels(RunLabels& run, const Lanes& lanes) : run_(run), lanes_(lanes) {}

  RunLabels& run() { return run_; }
  ProcessLabels& process();
  Layout& layout();

  Label& operator[](Register reg) { return registers_[index_of(reg)]; }
  // A bit for each byte of the register that differs now.
  uint64_t differing_bytes(Register reg) const;
  // Its label if any of those bytes differs, else nothing.
  std::optional<Label> of_register(Register reg, uint64_t bytes = ~uint64_t{0});

  bool are_same_pointer(Both<uint64_t> values) {
    return layout().corresponds({values[0]}, {values[1]});
  }
  // For differing words that have no label: what their values alone tell.
  Label recognise(Both<uint64_t> values);
  // For a read of corresponding addresses that gave different bytes.
  Label of_read(const Both<const Access*>& reads, const Site& site);

  // For a read whose bytes the traces lack.
  Label of_unrecorded(const Access& read, const Site& site);

  void note_write(const Access& write, Label label) {
    note_write(write.range(), write.on_stack, label);
  }
  void note_write(AddressRange range, bool on_stack, Label label) {
    if (on_stack) lowest_written_ = std::min(lowest_written_, range.start);
    if (on_stack || is_explained(label))
      process().memory.set(range, label);
    else
      process().memory.overwrite(range, label);
  }
  void note_write(AddressRange range, Label label);
  void note_allocation(Both<Address> starts, const Call& allocator);
  void note_copy(const Copy& copy);
  // Code that the trace doesn't show has run with its frames below `cfa`.
  void forget_stack_below(Address cfa);

  // Takes the target of a call or a jump, before it runs.
  void follow_entry(const Site& site);
  // Each of these takes the heads of both lanes.
  void follow_states();
  void follow_forks();
  void follow_execs();
  // Takes the head of one lane, which has no partner.
  void follow_alone(size_t side, Label label);

 private:
  Label of_unlabelled(const Both<const Access*>& reads, size_t from, size_t size, const Site& site);
  Label of_place(const Access& read, const Site& site) const;
  void label_registers(const Both<const State*>& states);

  RunLabels& run_;
  Lanes lanes_;
  ProcessLabels* process_ = nullptr;
  uint64_t layout_version_ = 0;
  std::array<Label, register_count> registers_{};
  Address first_rsp_;  // what lies below was unset when tracing began
  Address lowest_written_{~uint64_t{0}};
};

uint64_t differing_bytes(std::span<const uint8_t> a,
                         std::span<const uint8_t> b);  // of the first 64
bool is_in_vdso(const Site& site);

}  // namespace ripwalk::analysis::diff
