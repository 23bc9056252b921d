// Xbyak, writing into the shared area, with the few idioms that all copied code is made of.
#pragma once

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include <bit>
#include <cstring>
#include <initializer_list>
#include <span>

#include "model/registers.h"
#include "tracer/burst/layout.h"

namespace ripwalk::tracer::burst {

// None of these idioms changes the flags or touches the program's stack.
class Assembler : public Xbyak::CodeGenerator {
 public:
  using Reg64 = Xbyak::Reg64;
  using Registers = std::initializer_list<Reg64>;

  explicit Assembler(AreaView area)
      : CodeGenerator(area.code_room(), area.code()),
        control(area.control()),
        table(area.table()) {}

  static Reg64 general(Register reg) { return Reg64(static_cast<int>(reg)); }

  CodeOffset here() const { return static_cast<CodeOffset>(getSize()); }
  const uint8_t* at(CodeOffset offset) const { return getCode() + offset; }
  // For any part of the area, as in `qword[shared(control.cursor)]`.
  template <typename T>
  auto shared(const T& variable) const {
    return rip + static_cast<const void*>(&variable);
  }

  void spill(Registers registers) {
    for (const Reg64& reg : registers) mov(qword[shared(control.spilled[reg.getIdx()])], reg);
  }
  void unspill(Registers registers) {
    for (const Reg64& reg : registers) mov(reg, qword[shared(control.spilled[reg.getIdx()])]);
  }

  // Zero-extends 1, 2, 4 or 8 bytes.
  void load(const Reg64& into, const Xbyak::RegExp& address, size_t size) {
    if (size < 4) return movzx(into.cvt32(), (size == 1 ? byte : word)[address]);
    mov(into.changeBit(static_cast<int>(8 * size)), ptr[address]);
  }

  // Between these two the flags and `registers` are free, and rsp points at the saved flags.
  void open_frame(Registers registers) {
    spill({rsp});
    lea(rsp, ptr[shared(control.stack) + static_cast<int>(sizeof control.stack)]);
    for (const Reg64& reg : registers) push(reg);
    pushfq();
  }
  void close_frame(Registers registers) {
    popfq();
    for (auto reg = std::rbegin(registers); reg != std::rend(registers); ++reg) pop(*reg);
    unspill({rsp});
  }

  // Xbyak has no fxsave.
  void save_x87_state() {
    for (const uint8_t opcode : {0x0f, 0xae, 0x05}) db(opcode);
    dd(static_cast<uint32_t>(control.fxsave.data() - (getCurr() + sizeof(uint32_t))));
  }

  // Sets rcx to zero if `reg` has reached a limit. Both are below 2^56, or the limit is 2^62.
  void compare_with_limit(const Reg64& reg, const uint64_t& minus_limit) {
    mov(rcx, qword[shared(minus_limit)]);
    lea(rcx, ptr[reg + rcx]);
    bswap(rcx);
    movzx(ecx, cl);
  }
  // Compares the program's memory with `expected`, a word at a time. It uses rcx and `scratch`.
  void trap_unless_bytes_at(Address address, std::span<const uint8_t> expected,
                            const Reg64& scratch) {
    const size_t size = std::min(sizeof(uint64_t), std::bit_floor(expected.size()));
    for (size_t done = 0; done < expected.size(); done += size) {
      // The last word overlaps the one before, so that nothing past the end is read.
      const size_t offset = std::min(done, expected.size() - size);
      uint64_t word_there = 0;
      std::memcpy(&word_there, &expected[offset], size);
      mov(rcx, (address + offset).value);
      load(rcx, rcx, size);
      mov(scratch, -word_there);
      lea(rcx, ptr[rcx + scratch]);
      skip_if(jrcxz_opcode, 1);
      int3();
    }
  }

  // A jump by `opcode`, which has a one-byte displacement, over the next `size` bytes.
  void skip_if(uint8_t opcode, uint8_t size) {
    db(opcode);
    db(size);
  }
  void jump_if_rcx_is_zero(CodeOffset earlier) {
    skip_if(jrcxz_opcode, static_cast<uint8_t>(earlier - (here() + 2)));
  }

  static constexpr uint8_t jrcxz_opcode = 0xe3;

  const Control& control;
  const BranchTable& table;
};

}  // namespace ripwalk::tracer::burst
