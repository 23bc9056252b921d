// The registers and memory whose making a backward search has yet to find.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "analysis/origins/followed_flow.h"
#include "model/interval_map.h"

namespace ripwalk::analysis {

// For each register, a mask as in Port.
class WantedRegisters {
 public:
  uint64_t operator[](Register reg) const { return masks_[index_of(reg)]; }
  const RegisterSet& any() const { return any_; }

  void add(Register reg, uint64_t mask) { set(reg, (*this)[reg] | mask); }
  void add(const WantedRegisters& other);
  void remove(Register reg, uint64_t mask) { set(reg, (*this)[reg] & ~mask); }
  WantedRegisters take(const RegisterSet& registers);

 private:
  void set(Register reg, uint64_t mask) {
    masks_[index_of(reg)] = mask;
    any_[index_of(reg)] = mask != 0;
  }

  std::array<uint64_t, register_count> masks_{};
  RegisterSet any_;
};

// Bytes of a port, counted from its first. For memory, that is the first of its first range.
struct Piece {
  uint64_t offset = 0;
  uint64_t size = ~uint64_t{0};
};

// What is wanted of one thread and its process, seen through the ports of a step.
struct Wanted {
  WantedRegisters& registers;
  RangeSet& memory;

  // From the lowest byte to the highest.
  AddressRange memory_hull() const {
    if (memory.range_count() == 0) return {};
    return {memory.lowest().start, memory.all().back().end};
  }
  void find(const Port& port, std::span<const AddressRange> ranges, std::vector<Piece>& into) const;
  void remove(const Port& port, std::span<const AddressRange> ranges) const;
  // False if the piece lies past the port's end.
  bool add(const Port& port, std::span<const AddressRange> ranges, Piece piece = {}) const;
};

// The piece as a mask of a register's port.
uint64_t mask_of(const Port& port, Piece piece);

}  // namespace ripwalk::analysis
