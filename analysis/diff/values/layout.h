// Which addresses of A's process and B's mean the same thing: the same offset in the same module,
// stack, heap, argument or allocation.
#pragma once

#include <map>
#include <vector>

#include "analysis/diff/report.h"
#include "analysis/machine/process_state.h"

namespace ripwalk::analysis::diff {

class Layout {
 public:
  // The path and arguments that each process was started with.
  struct Launch {
    std::string program;
    std::vector<std::string> argv;
  };

  void restart(Both<Launch> launches);
  // Pairs the modules and regions as they are now.
  void update(const Both<const ProcessState*>& processes);
  // The frames of a stack are paired by where tracing began in it, first and last.
  void anchor_stack(ThreadNumber thread, AddressRange stack_in_a, Both<Address> rsp);
  void pair_allocation(Both<Address> starts, uint64_t size);

  // For values that differ.
  bool corresponds(Address a, Address b);
  // The same for the `size` bytes at `offset` in a pointer.
  bool corresponds_in_part(Both<uint64_t> values, size_t offset, size_t size) const;
  // The values are what programs make of one pointer: it has lost its low bits, as in a hash or a
  // page number, or its high half, or it has a tag in its top 16 bits.
  bool are_made_from_pointer(Both<uint64_t> values) const;
  // It stays as it is if nothing is known of it.
  Address in_a(Address in_b) const;
  // Which of A's arguments holds the address.
  std::optional<size_t> argument_at(Address address) const;
  // What both hold in a range of A that starts in an argument, as far as that goes.
  Both<std::string_view> argument_texts(AddressRange in_a) const;

 private:
  // Its end counts too, since a pointer may be one past an array.
  struct Segment {
    AddressRange in_a;
    uint64_t shift = 0;  // B's address minus A's

    bool holds(Address a) const { return a - in_a.start <= in_a.size(); }
    bool pairs(Address a, Address b) const { return b - a == shift && holds(a); }
  };

  void add(AddressRange in_a, Address start_in_b);
  void pair_modules(const Both<const ProcessState*>& processes);
  void pair_mappings(const Both<const ProcessState*>& processes);
  void pair_regions(const Both<const ProcessState*>& processes);
  void pair_arguments(Both<AddressRange> ranges);
  void pair_environments(Both<AddressRange> ranges);

  Both<Launch> launches_;
  std::vector<Segment> segments_;  // those that moved; use brings one forward
  std::map<ThreadNumber, std::array<Segment, 2>> anchors_;
  std::map<Address, Segment> allocations_;
  std::vector<AddressRange> arguments_;
};

}  // namespace ripwalk::analysis::diff
