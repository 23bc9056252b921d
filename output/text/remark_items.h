// The items that a remark on a step is made of: registers, memory, flags and reasons.
#pragma once

#include "analysis/machine/variable_part.h"
#include "analysis/values/step_namer.h"
#include "output/text/remark_plan.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

class RemarkItems {
 public:
  RemarkItems(std::string& out, const RemarkPlan& plan, const Step& step,
              const analysis::ThreadState& before, const Comparison& comparison,
              const analysis::StepNamer& names, const Terminal& terminal)
      : out_(out),
        plan_(plan),
        step_(step),
        before_(before),
        comparison_(comparison),
        names_(names),
        terminal_(terminal) {}

  // For an access through a pointer. It says so if that is in a freed block, or just outside one.
  void add_heap_warning(const analysis::LiveHeap& heap);

  // What a write of eax, ax or al made of rax.
  void add_whole_registers();

 protected:
  void start_item() {
    if (!out_.empty()) out_.append(2, ' ');
  }
  template <typename Append>
  void styled(Style style, const Append& append) {
    terminal_.open(out_, style);
    append();
    terminal_.close(out_);
  }
  void styled_text(Style style, std::string_view text) {
    styled(style, [&] { out_ += text; });
  }

  // Valid until the next call.
  const analysis::VariablePart& variable_of(const Access& access);
  void add_variable(const analysis::VariablePart& variable);

  // `source` is the variable that it was loaded from, if any.
  void add_register(const ShownRegister& shown, const analysis::VariablePart& source);
  void add_registers();
  void add_place(const Access& access, const analysis::VariablePart& variable);
  void add_memory_value(std::span<const uint8_t> bytes, const analysis::VariablePart& variable);
  void add_reads();
  void add_writes();
  void add_set_flags();
  void add_reason();

  std::string& out_;
  const RemarkPlan& plan_;
  const Step& step_;
  const analysis::ThreadState& before_;
  const Comparison& comparison_;
  const analysis::StepNamer& names_;
  const Terminal& terminal_;

 private:
  // "=new", or ": old → new".
  template <typename AppendValue>
  void add_change(std::span<const uint8_t> old, std::span<const uint8_t> now,
                  const AppendValue& append_value);
};

}  // namespace ripwalk::output
