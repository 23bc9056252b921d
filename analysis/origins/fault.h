// A step that used memory wrongly, and is the cause of a bad value.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/origins/backtrack.h"

namespace ripwalk::analysis {

struct Fault {
  enum class Kind : uint8_t {
    freed,
    past_end,
    before_start,
    uninitialised,
    double_free,
    bad_free,
    // A write on the stack has hit one of these.
    canary,
    return_address,
  };

  struct Array {
    std::string name;
    AddressRange range;
  };

  Kind kind = Kind::freed;
  CallStep culprit;  // the step that did it
  CallStep caller;   // the program's own call, if that step is a library's
  ThreadNumber thread{};
  Reach reach;
  std::optional<HeapBlock> block;  // that the pointer was meant for
  const Type* type = nullptr;
  std::optional<HeapBlock> victim;  // that had the memory instead
  const Type* victim_type = nullptr;
  Chain pointer;  // how the pointer was made

  std::string frame;          // on the stack: the function whose frame was hit
  std::vector<Array> arrays;  // of that frame, below the slot that was hit; the nearest first

  bool is_a_free() const { return kind == Kind::double_free || kind == Kind::bad_free; }
  bool is_on_stack() const { return kind >= Kind::canary; }
};

}  // namespace ripwalk::analysis
