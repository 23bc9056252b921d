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
  bool is_system = false;
};

// Of several in one register, the program's own come before a header's, and inner before outer.
std::vector<RegisterVariable> register_variables(const Function& function, Address rip);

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
  void release_sites() {
    sites_ = {};
    forget();
  }

  // These tell of the step that was followed last. Each is null for a register without a variable.
  const NamedAccess& first_read() const { return facts_->read.access; }
  const NamedAccess& first_write() const { return facts_->write.access; }
  const VariablePart* held_before(Register reg) const {
    return facts_->named_before[index_of(reg)] ? find(facts_->before, reg) : nullptr;
  }
  const VariablePart* held_after(Register reg) const {
    return facts_->named_after[index_of(reg)] ? find(facts_->after, reg) : nullptr;
  }

 private:
  // A pointer that a register holds, or is an offset from. Its variable belongs to some site.
  struct Pointer {
    friend bool operator==(const Pointer&, const Pointer&) = default;

    const VariablePart* variable = nullptr;
    uint64_t version = 0;  // of that variable's name
    Address value;
    bool has_index = false;
  };

  // A site mostly reaches the same member through the same pointer, so its last name is kept.
  struct KeptName {
    bool is_pointer = false;
    uint64_t version = 0;
    const Name* var = nullptr;  // the trace's own name for it, and where that was
    AddressRange range;
    Pointer through;  // with the offset in place of its value
    NamedAccess access;
  };

  struct SiteFacts {
    uint16_t written = 0;
    bool is_copy = false;
    bool has_index = false;
    std::optional<Register> result;  // that may get a pointer
    std::optional<Register> stored;
    // The registers that its address, or else its result, may take a pointer from.
    std::array<std::optional<Register>, 2> pointers;
    std::array<const VariablePart*, 2> pointer_variables{};  // that those hold, among `before`
    RegisterSet named_before;
    RegisterSet named_after;
    std::vector<RegisterVariable> before;
    std::vector<RegisterVariable> after;  // of those that it writes, if it goes straight on
    KeptName read;
    KeptName write;
  };

  static SiteFacts facts_of(const Site& site);
  static const VariablePart* find(const std::vector<RegisterVariable>& all, Register reg) {
    for (const RegisterVariable& one : all)
      if (one.reg == reg) return &one.part;
    return nullptr;
  }
  Pointer source_pointer(const ThreadState& before) const;
  Pointer pointer_into_block(Address address, const ThreadState& before,
                             const LiveHeap& heap) const;
  void name(const Access& access, const Step& step, const ThreadState& before, const LiveHeap* heap,
            KeptName& into);
  void follow_pointers(const Step& step, const ThreadState& before);
  void remember(Register reg, const KeptName& name, const Access& access);

  SiteTable<SiteFacts> sites_;
  SiteFacts undescribed_;
  SiteFacts* facts_ = &undescribed_;
  // They last to the end of a basic block at most, after which their variables may be others.
  std::array<Pointer, 16> pointers_;
  uint16_t known_ = 0;
};

}  // namespace ripwalk::analysis
