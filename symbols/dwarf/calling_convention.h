// Where the System V psABIs put each argument of a call ("Parameter Passing").
#pragma once

#include "model/program.h"
#include "symbols/dwarf/die.h"

namespace ripwalk::symbols {

class CallingConvention {
 public:
  CallingConvention(Architecture architecture, const Die& result_type);

  // Takes the parameters in order. One in two registers, or passed by reference, gets no place;
  // nor do those after a type that the DWARF doesn't describe, or whose place it doesn't tell.
  void place(const Die& type, Parameter& parameter);

  static bool passes_arguments_in(Register reg);

 private:
  void pass_address();
  void place_on_stack(uint64_t size, uint64_t alignment, Parameter& parameter);

  Architecture architecture_;
  size_t integers_ = 0;
  size_t vectors_ = 0;
  uint64_t stack_ = 0;
  bool lost_ = false;
};

}  // namespace ripwalk::symbols
