// Draws pictures of the stack, high addresses at the top.
#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "output/text/slot_text.h"

namespace ripwalk::output {

class StackText {
 public:
  struct Setting {
    analysis::StackLimits limits;
    size_t width = 0;                       // of a line, after its margin
    std::string_view margin;                // starts each line
    std::span<const AddressRange> changed;  // slots that overlap these are marked
  };

  explicit StackText(Terminal terminal) : terminal_(terminal), labels_(terminal) {}

  // Whole lines, valid until the next call. The thread is about to run `next`, which may be null.
  const std::string& draw(const analysis::ThreadState& thread, const Site* next,
                          const Setting& setting);

 private:
  class Drawing;

  Terminal terminal_;
  analysis::StackPainter painter_;
  SlotLabels labels_;
  std::unordered_map<std::string, std::string> titles_;  // by a frame's `loc`
  std::string value_;
  std::string text_;
};

}  // namespace ripwalk::output
