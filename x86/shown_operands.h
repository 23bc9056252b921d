// Which operands objdump prints, in Intel order. For the .cpp files of this layer only.
#pragma once

#include <array>

#include "x86/decoded.h"

namespace ripwalk::x86 {

class ShownOperands {
 public:
  ShownOperands(const Decoded& decoded, Syntax syntax);

  size_t size() const { return count_; }
  const ZydisDecodedOperand& operator[](size_t i) const { return *operands_[i]; }
  auto begin() const { return operands_.begin(); }
  auto end() const { return operands_.begin() + count_; }

 private:
  void add(const ZydisDecodedOperand& operand) { operands_[count_++] = &operand; }

  std::array<const ZydisDecodedOperand*, ZYDIS_MAX_OPERAND_COUNT> operands_{};
  size_t count_ = 0;
};

}  // namespace ripwalk::x86
