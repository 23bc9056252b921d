// What a slot of the stack holds, and what it is.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "analysis/moment/stack_picture.h"
#include "output/text/terminal.h"

namespace ripwalk::output {

// "?" if it is unknown.
void append_slot_value(std::string& out, const analysis::StackSlot& slot,
                       const analysis::ThreadState& thread);

// "x (int)", "return address → main+9 (code)". The slots are all those of one StackPainter, and
// each name is shortened once.
class SlotLabels {
 public:
  explicit SlotLabels(Terminal terminal) : terminal_(terminal) {}

  // There may be nothing to say.
  void append(std::string& out, const analysis::StackSlot& slot,
              const analysis::ThreadState& thread);

 private:
  void append_role(std::string& out, const analysis::StackSlot& slot, Architecture architecture);
  void append_code_name(std::string& out, const analysis::StackSlot& slot,
                        const analysis::ThreadState& thread);
  const std::string& variable_label(const analysis::VariablePart& variable);

  Terminal terminal_;
  std::unordered_map<const analysis::VariablePart*, std::string> variables_;
  std::unordered_map<const Site*, std::string> return_places_;
  std::map<std::pair<const Function*, Address>, std::string> places_;
};

}  // namespace ripwalk::output
