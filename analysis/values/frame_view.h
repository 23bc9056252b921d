// The variables of one open call, wherever the compiler has put them.
#pragma once

#include <vector>

#include "analysis/machine/thread_state.h"
#include "analysis/values/value.h"

namespace ripwalk::analysis {

struct LocalValue {
  Value value;
  std::string_view function;  // that declares it, which may be inlined
  bool is_parameter = false;
  bool is_system = false;
};

// Whether it is the executable's, and the trace has described its type.
bool is_own(const Global& global, const ProcessState& process);
std::vector<Value> own_globals(const ProcessState& process);

class FrameView {
 public:
  // The thread is about to run `next`. It and `memory` must outlive the view.
  FrameView(const ThreadState& thread, const Site& next, const MemoryReader& memory);
  // The innermost first, as in a backtrace.
  static std::vector<FrameView> all_of(const ThreadState& thread, const Site& next,
                                       const MemoryReader& memory, size_t most);

  const Site* site() const { return position_.site; }  // null if the call wasn't seen
  // Those in scope. An inner one comes before any that it hides.
  std::vector<LocalValue> locals() const;
  Value value_of(std::string name, const Type& type, std::span<const Storage> pieces) const;

 private:
  struct Held {
    std::vector<uint8_t> bytes;  // empty if unknown
    std::optional<uint64_t> step;
  };

  Held held_in(Register reg) const;
  Value::Part part_of(const Storage& piece) const;
  Value::Part computed_part_of(const Storage& piece) const;
  std::vector<LocalValue> frame_variables() const;

  const ThreadState* thread_;
  const MemoryReader* memory_;
  FramePosition position_;
  bool is_innermost_ = true;
  const CallEntry* entry_ = nullptr;
  const CallEntry* callee_ = nullptr;  // of the call that it has made
};

}  // namespace ripwalk::analysis
