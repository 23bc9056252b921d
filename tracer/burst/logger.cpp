#include "tracer/burst/logger.h"

#include <sys/user.h>

#include <bit>
#include <utility>

#include "x86/bits.h"

namespace ripwalk::tracer::burst {
namespace {

using namespace Xbyak::util;
using Rule = x86::Selection::Rule;

bool fits_32_bits(uint64_t value) {
  return x86::sign_extend(value, 4) == static_cast<int64_t>(value);
}

Xbyak::Reg part_of(const Xbyak::Reg64& reg, size_t size) {
  return reg.changeBit(static_cast<int>(8 * size));
}

Xbyak::Xmm vector_register(Register reg, uint32_t size) {
  const auto number = static_cast<int>(index_of(reg) - index_of(Register::vector0));
  return size == 64 ? Xbyak::Zmm(number) : size == 32 ? Xbyak::Ymm(number) : Xbyak::Xmm(number);
}

Xbyak::Opmask mask_register(Register reg) {
  return Xbyak::Opmask(static_cast<int>(index_of(reg) - index_of(Register::k0)));
}

}  // namespace

Logger::Logger(Assembler& code, const Borrowed& borrowed, const TranslatedInstruction& copy,
               size_t offset)
    : code_(code),
      copy_(copy),
      offset_(offset),
      log_(Assembler::general(borrowed.log)),
      address_(Assembler::general(borrowed.address)),
      value_(Assembler::general(borrowed.value)) {}

void Logger::log_operands() {
  size_t offset = copy_.record.before;
  for (const x86::MemoryOperand* operand : copy_.operands()) {
    load_address(*operand);
    log_operand(*operand, offset);
    offset += slot_size(operand->size);
  }
}

void Logger::log_written_operand() {
  if (copy_.writes > 0) log_operand(*copy_.operands().back(), copy_.record.after);
}

void Logger::log_target(const x86::Relocation& relocation) {
  // The operand that holds the target comes first. Reading it again might give another value.
  if (relocation.target_register)
    code_.mov(value_, Assembler::general(*relocation.target_register));
  else
    code_.mov(value_, qword[slot(copy_.record.before)]);
  code_.mov(qword[slot(copy_.record.target)], value_);
}

// As x86::effective_address(), but for the segment's base.
void Logger::load_address(const x86::MemoryOperand& operand) {
  if (!operand.base && !operand.index)
    return code_.mov(address_, operand.displacement & operand.address_mask);
  Xbyak::RegExp sum;
  if (operand.base) sum = sum + Assembler::general(*operand.base);
  if (operand.index) sum = sum + Assembler::general(*operand.index) * operand.scale;
  // `pop [rsp+n]` has 8 more than its n.
  if (fits_32_bits(operand.displacement)) {
    code_.lea(address_, ptr[sum + operand.displacement]);
  } else {
    code_.lea(value_, ptr[sum]);
    code_.mov(address_, operand.displacement);
    code_.lea(address_, ptr[address_ + value_]);
  }
  if (operand.address_mask != UINT64_MAX) code_.mov(address_.cvt32(), address_.cvt32());
}

void Logger::add_bit_offset(const x86::MemoryOperand& operand) {
  const Xbyak::Reg bits = part_of(Assembler::general(operand.selection.selector), operand.size);
  if (operand.size == 8) code_.mov(value_, bits);
  if (operand.size == 4) code_.movsxd(value_, bits);
  if (operand.size == 2) code_.movsx(value_, bits);
  code_.open_frame({});
  code_.sar(value_, 3);
  code_.and_(value_, -operand.size);
  code_.add(address_, value_);
  code_.close_frame({});
}

void Logger::log_operand(const x86::MemoryOperand& operand, size_t offset) {
  const bool is_before = offset < copy_.record.after;
  switch (operand.selection.rule) {
    case Rule::gathered:
    case Rule::masked:
    case Rule::packed: return log_active_elements(operand, offset);
    case Rule::bit_string:
      if (is_before) add_bit_offset(operand);
      break;
    case Rule::table_entry:
      code_.movzx(value_, al);
      code_.lea(address_, ptr[address_ + value_]);
      break;
    default: break;
  }
  log_bytes(operand, offset);
}

void Logger::use_segment(const x86::MemoryOperand& operand) {
  if (operand.segment_base) code_.db(operand.segment_base == Register::fs_base ? 0x64 : 0x65);
}

void Logger::log_bytes(const x86::MemoryOperand& operand, size_t offset) {
  for (size_t done = 0; done < operand.size;) {
    const size_t size = std::min(log_word, std::bit_floor(operand.size - done));
    use_segment(operand);
    code_.load(value_, address_ + done, size);
    code_.mov(qword[slot(offset + done)], value_);
    done += size;
  }
}

// Sets a bit of the value register for each element that is touched. Rax is free.
void Logger::load_active_elements(const x86::MemoryOperand& operand) {
  const x86::Selection& selection = operand.selection;
  if (is_vector(selection.selector)) {
    const Xbyak::Xmm signs =
        vector_register(selection.selector, selection.lanes * selection.element_size);
    if (selection.element_size == 1) code_.pmovmskb(value_.cvt32(), signs);
    if (selection.element_size == 4) code_.vmovmskps(value_.cvt32(), signs);
    if (selection.element_size == 8) code_.vmovmskpd(value_.cvt32(), signs);
    return code_.and_(value_, static_cast<uint32_t>(x86::low_bits(selection.lanes)));
  }
  code_.kmovq(value_, mask_register(selection.selector));
  const auto keep_low_bits = [&](uint32_t count) {
    code_.mov(eax, count);
    code_.bzhi(value_, value_, rax);
  };
  keep_low_bits(selection.lanes);
  if (selection.rule == Rule::gathered) return;
  if (selection.rule == Rule::packed) return code_.pext(value_, value_, value_);
  // The lanes of a broadcast share their elements.
  for (uint32_t half = selection.lanes / 2; half * selection.element_size >= operand.size;
       half /= 2) {
    code_.rorx(rax, value_, static_cast<uint8_t>(half));
    code_.or_(value_, rax);
    keep_low_bits(half);
  }
}

void Logger::log_active_elements(const x86::MemoryOperand& operand, size_t offset) {
  const x86::Selection& selection = operand.selection;
  const uint8_t size = selection.element_size;
  const bool gathers = selection.rule == Rule::gathered;
  const auto indices = code_.shared(code_.control.gather_indices);
  if (gathers)
    code_.vmovups(ptr[indices],
                  vector_register(selection.indices, selection.lanes * selection.index_size));
  Xbyak::Label next;
  Xbyak::Label find;
  code_.open_frame({rax, rcx, rdx});
  load_active_elements(operand);
  code_.lea(rdx, ptr[slot(offset)]);
  code_.jmp(find);
  code_.L(next);
  if (gathers) {
    code_.lea(rcx, ptr[indices]);
    selection.index_size == 4 ? code_.movsxd(rax, dword[rcx + rax * 4])
                              : code_.mov(rax, qword[rcx + rax * 8]);
  }
  use_segment(operand);
  code_.mov(part_of(rcx, size), ptr[address_ + rax * (gathers ? operand.scale : size)]);
  code_.mov(ptr[rdx], part_of(rcx, size));
  code_.add(rdx, size);
  code_.lea(rax, ptr[value_ - 1]);
  code_.and_(value_, rax);
  code_.L(find);
  code_.bsf(rax, value_);
  code_.jnz(next);
  code_.close_frame({rax, rcx, rdx});
}

void Logger::log_general_registers() {
  size_t offset = 0;
  for (const Register reg : copy_.instruction().written) {
    if (is_general(reg)) code_.mov(qword[slot(offset)], Assembler::general(reg));
    offset += log_word;
  }
}

void Logger::log_flags(size_t offset) {
  code_.mov(value_, rsp);
  code_.lea(rsp, ptr[slot(offset + log_word)]);
  code_.pushfq();
  code_.mov(rsp, value_);
}

// Only fxsave shows the x87 registers without disturbing them.
void Logger::log_saved_bytes(size_t from, size_t size, size_t offset) {
  for (size_t done = 0; done < size; done += log_word) {
    const auto source = code_.shared(code_.control.fxsave[from + done]);
    if (size - done < log_word)
      code_.movzx(value_.cvt32(), word[source]);
    else
      code_.mov(value_, qword[source]);
    code_.mov(qword[slot(offset + done)], value_);
  }
}

void Logger::log_other_registers(uint32_t vector_size) {
  bool has_saved_x87 = false;
  const auto log_x87 = [&](size_t from, size_t size, size_t offset) {
    if (!std::exchange(has_saved_x87, true)) code_.save_x87_state();
    log_saved_bytes(from, size, offset);
  };
  size_t offset = 0;
  for (const Register reg : copy_.instruction().written) {
    const Xbyak::Address place = ptr[slot(offset)];
    if (is_vector(reg)) {
      const Xbyak::Xmm whole = vector_register(reg, vector_size);
      vector_size > 16 ? code_.vmovups(place, whole) : code_.movups(place, whole);
    } else if (reg >= Register::st0) {
      const size_t number = index_of(reg) - index_of(Register::st0);
      log_x87(offsetof(user_fpregs_struct, st_space) + 16 * number, x87_size, offset);
    } else if (reg >= Register::k0) {
      code_.kmovq(place, mask_register(reg));
    } else if (reg == Register::fstat) {
      log_x87(offsetof(user_fpregs_struct, swd), 2, offset);
    } else if (reg == Register::fctrl) {
      log_x87(offsetof(user_fpregs_struct, cwd), 2, offset);
    } else if (reg == Register::mxcsr) {
      code_.mov(qword[slot(offset)], 0);
      code_.stmxcsr(place);
    } else if (reg == Register::rflags) {
      log_flags(offset);
    }
    offset += slot_size(register_size(reg, vector_size));
  }
}

// The value register holds their number.
void Logger::trap_if_many_iterations() {
  Xbyak::Label few;
  code_.cmp(value_, max_rep_iterations);
  code_.jbe(few);
  code_.int3();
  code_.L(few);
}

// Appends at the address register the bytes of as many iterations as the value register says. They
// lie ahead of the operand's pointer before the instruction, and behind it afterwards.
void Logger::log_repeated(const x86::MemoryOperand& operand, Phase phase) {
  const int size = static_cast<int>(operand.size);
  const size_t saved_pointer = operand.base == Register::rsi ? 2 * log_word : log_word;
  Xbyak::Label backwards;
  Xbyak::Label found;
  code_.mov(rsi, qword[rsp + saved_pointer]);
  code_.imul(rcx, value_, size);
  code_.test(dword[rsp], flag::direction);
  code_.jnz(backwards);
  if (phase == Phase::after) code_.sub(rsi, rcx);
  code_.jmp(found);
  code_.L(backwards);
  if (phase == Phase::before) code_.sub(rsi, rcx);
  code_.add(rsi, size);
  code_.cld();
  code_.L(found);
  code_.mov(rdi, address_);
  code_.rep();
  code_.movsb();
  code_.mov(address_, rdi);
}

// A `rep` that writes runs for its whole count. The others may end early, but leave memory as it
// was, so their operands are logged afterwards.
void Logger::log_before_rep() {
  code_.mov(qword[code_.shared(code_.control.rep_count)], rcx);
  code_.lea(address_, ptr[slot(copy_.record.before)]);
  if (copy_.writes == 0) return;
  code_.mov(value_, rcx);
  code_.open_frame({rcx, rsi, rdi});
  trap_if_many_iterations();
  for (const x86::MemoryOperand* operand : copy_.operands()) log_repeated(*operand, Phase::before);
  code_.close_frame({rcx, rsi, rdi});
}

void Logger::log_after_rep() {
  code_.open_frame({rcx, rsi, rdi});
  code_.mov(value_, qword[code_.shared(code_.control.rep_count)]);
  code_.sub(value_, rcx);
  trap_if_many_iterations();
  for (const x86::MemoryOperand* operand : copy_.operands())
    if (copy_.writes == 0 || operand->written) log_repeated(*operand, Phase::after);
  code_.lea(log_, ptr[address_ + (log_word - 1)]);
  code_.and_(log_, -static_cast<uint32_t>(log_word));
  code_.close_frame({rcx, rsi, rdi});
}

}  // namespace ripwalk::tracer::burst
