// Where the System V psABIs put each argument of a call ("Parameter Passing").
#pragma once

#include "model/program.h"
#include "symbols/dwarf/die.h"

namespace ripwalk::symbols {

class CallingConvention {
 public:
  CallingConvention(Architecture architecture, const Die& result_type);

  // Empty unless it is a structure whose place is sure.
  const std::vector<Storage>& result_pieces() const { return result_pieces_; }

  // Takes the parameters in order. Those after a type that the DWARF doesn't describe, or whose
  // place it doesn't tell, get no place.
  void place(const Die& type, Parameter& parameter);

  static bool passes_arguments_in(Register reg);

 private:
  std::string pass_address();  // gives its formula
  void place_on_stack(uint64_t size, uint64_t alignment, Parameter& parameter);

  Architecture architecture_;
  size_t integers_ = 0;
  size_t vectors_ = 0;
  uint64_t stack_ = 0;
  bool lost_ = false;
  std::vector<Storage> result_pieces_;
};

}  // namespace ripwalk::symbols
