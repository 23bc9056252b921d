// What the remark on an instruction will show, which is the same each time that it runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "output/text/comparison.h"
#include "x86/decoded_site.h"

namespace ripwalk::output {

struct ShownRegister {
  x86::RegisterPart part;  // as the instruction names it; a scalar's size is its own
  bool shows_old = false;
};

struct RemarkPlan {
  enum class Form : uint8_t { general, compare, push, call, ret, jump, branch, system_call };

  static RemarkPlan of(const x86::DecodedSite& decoded);

  Form form = Form::general;
  std::vector<ShownRegister> registers;
  std::optional<x86::Condition> condition;
  uint32_t flags_read = 0;
  uint32_t flags_written = 0;  // the undefined ones too
  uint32_t flags_undefined = 0;
  uint32_t flags_shown = 0;       // never an undefined one; Form::general shows those that are 1
  uint32_t destination_size = 0;  // of the address that a branch reads
  bool is_copy = false;
  bool is_conditional_move = false;
  bool names_locals = false;  // its result may point to a variable on the stack
  Radix radix = Radix::by_size;
  Lanes lanes;
  Lanes memory_lanes;
  std::string note;        // on its memory operand: "saved rbp"
  std::string stack_slot;  // "[rsp]"

  Comparison::Kind comparison = Comparison::Kind::none;
  // The two that it compares, or one that it compares with zero; the register that it jumps
  // through.
  std::vector<x86::Operand> operands;
};

}  // namespace ripwalk::output
