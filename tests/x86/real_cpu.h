// Runs single instructions on this CPU. A signal frame carries the registers in and out, and the
// trap flag stops the instruction.
#pragma once

#include <optional>
#include <span>

#include "model/memory_reader.h"
#include "x86/instruction.h"

namespace ripwalk::x86 {

class RealCpu : public MemoryReader {
 public:
  // Low enough for 32-bit code. Nothing is mapped just before or after the data.
  static constexpr Address code{0x2000'0000};
  static constexpr AddressRange data{{0x1000'0000}, {0x1000'4000}};

  RealCpu();
  ~RealCpu() override;

  // All zero, but for the control registers, which are as a program starts with them.
  static Registers initial_registers(Architecture architecture);
  std::span<uint8_t> memory() const;
  size_t read(Address address, std::span<uint8_t> into) const override;

  // The registers afterwards, or at the fault if there was one.
  struct Outcome {
    Registers registers;
    bool faulted = false;
  };
  Outcome run(const Instruction& instruction, const Registers& before);
};

}  // namespace ripwalk::x86
