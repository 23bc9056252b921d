// How to get from a frame's registers to its caller's.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "model/memory_reader.h"
#include "model/registers.h"

namespace ripwalk::symbols {

struct FrameRegisters {
  Address rip;
  std::array<uint64_t, 16> general{};

  uint64_t& operator[](Register reg) { return general[index_of(reg)]; }
  uint64_t operator[](Register reg) const { return general[index_of(reg)]; }
  Address rsp() const { return {(*this)[Register::rsp]}; }
};

// base + offset, or with `load` the word at that address.
struct Formula {
  std::optional<Register> base;  // the CFA if absent
  int64_t offset = 0;
  bool load = false;

  friend bool operator==(const Formula&, const Formula&) = default;
};

struct Unwound {
  Address cfa;
  std::optional<FrameRegisters> caller;
};

struct FrameRule {
  struct Restored {
    Register reg;
    Formula value;
  };

  Formula cfa;
  std::optional<Formula> return_address;  // absent in the outermost frame
  std::vector<Restored> restored;         // rsp becomes the CFA unless it is listed

  // The return address lies just below a CFA of base + offset.
  static FrameRule after_call(Register base, int64_t offset, Architecture architecture);
  // What `push rbp; mov rbp,rsp` sets up.
  static FrameRule rbp_chain(Architecture architecture);

  const Formula* find(Register reg) const;
  Unwound apply(const FrameRegisters& frame, const MemoryReader& memory,
                Architecture architecture) const;
};

}  // namespace ripwalk::symbols
