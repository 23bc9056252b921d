// What the source calls the things that a step works on: "n->next" for memory that is reached
// through a pointer, and the variables that optimised code keeps in registers.
#pragma once

#include <array>
#include <vector>

#include "analysis/heap/live_heap.h"
#include "analysis/machine/thread_state.h"
#include "analysis/machine/variable_part.h"

namespace ripwalk::analysis {

struct RegisterVariable {
  Register reg;
  VariablePart part;
};

struct NamedAccess {
  VariablePart variable;
  const Type* pointee = nullptr;  // of the pointer that it was reached through
};

class StepNamer {
 public:
  // Steps must come in order. With a `heap`, a pointer also names what is far into its block.
  void follow(const Step& step, const ThreadState& before, const LiveHeap* heap = nullptr);
  // The thread has run instructions that did not pass through here, or another thread comes.
  void forget() { known_ = 0; }
  void release_sites() { sites_ = {}; }

  // These tell of the step that was followed last. Each is null for a register without a variable.
  const NamedAccess& first_read() const { return read_; }
  const NamedAccess& first_write() const { return write_; }
  const VariablePart* held_before(Register reg) const { return find(facts_->before, reg); }
  const VariablePart* held_after(Register reg) const { return find(facts_->after, reg); }

 private:
  struct SiteFacts {
    std::vector<RegisterVariable> before;
    std::vector<RegisterVariable> after;  // if it goes straight on
    // The registers that its address, or else its result, may take a pointer from.
    std::vector<Register> pointers;
    std::optional<Register> result;  // that may get a pointer
    std::optional<Register> stored;
    uint16_t written = 0;
    bool is_copy = false;
    bool has_index = false;
  };

  // A pointer that a register holds, or is an offset from.
  struct Pointer {
    std::string name;
    const Type* type = nullptr;
    Address value;
    bool has_index = false;
  };

  static SiteFacts facts_of(const Site& site);
  static const VariablePart* find(const std::vector<RegisterVariable>& all, Register reg);
  const Pointer* pointer_in(Register reg, const ThreadState& before);
  const Pointer* pointer_into_block(Address address, const ThreadState& before,
                                    const LiveHeap& heap);
  void name(const Access& access, const Step& step, const ThreadState& before, const LiveHeap* heap,
            NamedAccess& into);
  void follow_pointers(const Step& step, const ThreadState& before);
  void remember(Register reg, const VariablePart& variable, const Access& access);

  SiteTable<SiteFacts> sites_;
  const SiteFacts none_;
  const SiteFacts* facts_ = &none_;
  NamedAccess read_;
  NamedAccess write_;
  // They last to the end of a basic block at most, after which their variables may be others.
  std::array<Pointer, 16> pointers_;
  uint16_t known_ = 0;
  Pointer variable_;
};

}  // namespace ripwalk::analysis
