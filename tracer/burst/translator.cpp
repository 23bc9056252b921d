#include "tracer/burst/translator.h"

#include <bit>
#include <cstring>
#include <utility>

#include "tracer/burst/logger.h"

namespace ripwalk::tracer::burst {
namespace {

using namespace Xbyak::util;
using x86::Condition;

constexpr CodeOffset miss_trap = 0;

Link write_link(Assembler& code, Address target) {
  const Link link{code.here(), target};
  for (size_t i = 0; i < Link::size; ++i) code.int3();
  return link;
}

uint8_t short_opcode(Condition condition) {
  switch (condition) {
    case Condition::loop_not_equal: return 0xe0;
    case Condition::loop_equal: return 0xe1;
    case Condition::loop: return 0xe2;
    case Condition::count_zero: return Assembler::jrcxz_opcode;
    default: return 0x70 | static_cast<uint8_t>(condition);
  }
}

bool is_loop(const x86::Instruction& instruction) {
  return instruction.condition >= Condition::loop;
}

//                          spill r8, r9, r10; take 2 from the fuel, or trap
//                          compare the original's bytes, or trap
//                          mov r8, [cursor]; mov qword [r8], id
//   add [rdi], eax   ->    lea r9, [rdi]; mov r10d, [r9]; mov [r8+16], r10
//                          add [rdi], eax
//                          log the flags at [r8+8]; mov r10d, [r9]; mov [r8+24], r10
//                          lea r8, [r8+32]; mov [cursor], r8; restore r8, r9, r10
//   jne target       ->    jne +5; jmp next's copy; jmp target's copy
class BlockWriter {
 public:
  BlockWriter(Assembler& code, const Plan& plan, uint32_t vector_size, CodeOffset dispatcher)
      : code_(code),
        plan_(plan),
        vector_size_(vector_size),
        dispatcher_(dispatcher),
        log_(Assembler::general(plan.borrowed.log)),
        address_(Assembler::general(plan.borrowed.address)),
        value_(Assembler::general(plan.borrowed.value)) {}

  void write(Block& block) {
    write_entry(block);
    block.marks.reserve(plan_.copies.size());
    for (size_t i = 0; i < plan_.copies.size(); ++i)
      block.marks.push_back(write_copy(plan_.copies[i], plan_.relocations[i]));
    write_exit(block);
  }

 private:
  void write_entry(Block& block) {
    block.start = code_.here();
    code_.int3();
    block.entry = code_.here();
    code_.spill({log_, address_, value_});
    code_.mov(value_, rcx);
    code_.mov(log_, qword[code_.shared(code_.control.cursor)]);
    take_fuel(block.start);
    if (may_outgrow_fuel()) {
      code_.compare_with_limit(log_, code_.control.minus_log_limit);
      code_.jump_if_rcx_is_zero(block.start);
    }
    for (Traits left = plan_.copies.front().site->traits & stopping_traits; left;
         left &= left - 1) {
      code_.movzx(ecx, byte[code_.shared(code_.control.passable[std::countr_zero(left)])]);
      code_.jump_if_rcx_is_zero(block.start);
    }
    block.check_start = code_.here();
    check_code();
    block.check_end = code_.here();
    code_.mov(rcx, value_);
    code_.mov(qword[log_], block.id);
    offset_ = log_word;
  }

  void take_fuel(CodeOffset trap) {
    const Xbyak::Address fuel = dword[code_.shared(code_.control.fuel)];
    code_.mov(ecx, fuel);
    code_.lea(ecx, ptr[rcx - plan_.copies.size()]);
    code_.mov(fuel, ecx);
    code_.bswap(ecx);
    code_.movzx(ecx, cl);
    code_.jump_if_rcx_is_zero(trap);
  }

  bool may_outgrow_fuel() const {
    size_t size = log_word;
    for (const TranslatedInstruction& copy : plan_.copies) size += copy.record.size;
    return size > plan_.copies.size() * usual_record_size ||
           plan_.copies.back().kind == TranslatedInstruction::Kind::repeated;
  }

  void check_code() {
    std::array<uint8_t, max_block_length * max_instruction_size> original;
    uint8_t* end = original.data();
    for (const TranslatedInstruction& copy : plan_.copies)
      end = std::ranges::copy(copy.site->bytes.span(), end).out;
    code_.trap_unless_bytes_at(plan_.copies.front().site->rip, {original.data(), end}, address_);
  }

  Marks write_copy(const TranslatedInstruction& copy, const x86::Relocation& relocation) {
    Logger logger(code_, plan_.borrowed, copy, offset_);
    const bool is_repeated = copy.kind == TranslatedInstruction::Kind::repeated;
    Marks marks{.start = code_.here()};
    is_repeated ? logger.log_before_rep() : logger.log_operands();
    if (copy.record.has_target()) {
      logger.log_target(relocation);
      code_.mov(qword[code_.shared(code_.control.target)], value_);
    }
    marks.instruction = write_instruction(copy.instruction(), relocation);
    marks.done = code_.here();
    logger.log_general_registers();
    marks.registers_logged = code_.here();
    logger.log_other_registers(vector_size_);
    is_repeated ? logger.log_after_rep() : logger.log_written_operand();
    marks.end = code_.here();
    // A `rep` that is stopped on its way is taken back.
    if (is_repeated) marks.done = marks.end;
    offset_ = is_repeated ? 0 : offset_ + copy.record.size;
    return marks;
  }

  // Of a branch, this is all but the jump itself. Gives the place of what has the effect.
  CodeOffset write_instruction(const x86::Instruction& instruction,
                               const x86::Relocation& relocation) {
    const bool is_rebased = relocation.rip_relative && instruction.flow == Flow::next;
    if (is_rebased) code_.mov(value_, instruction.target->value);
    if (relocation.is_call) code_.mov(value_, instruction.next_rip().value);
    const CodeOffset place = code_.here();
    if (instruction.flow == Flow::next) {
      const InstructionBytes bytes =
          is_rebased ? x86::rebase(instruction, plan_.borrowed.value).value() : instruction.bytes;
      code_.db(bytes.data.data(), bytes.size);
    } else if (relocation.is_call) {
      code_.push(value_);
    } else if (instruction.flow == Flow::ret) {
      code_.lea(rsp, ptr[rsp + relocation.popped]);
    } else if (is_loop(instruction)) {
      code_.lea(rcx, ptr[rcx - 1]);
    }
    return place;
  }

  void write_exit(Block& block) {
    const TranslatedInstruction& last = plan_.copies.back();
    const x86::Instruction& instruction = last.instruction();
    code_.lea(log_, ptr[log_ + offset_]);
    code_.mov(qword[code_.shared(code_.control.cursor)], log_);
    block.committed = code_.here();
    code_.unspill({log_, address_, value_});
    if (last.record.has_target()) return code_.jmp(code_.at(dispatcher_), Assembler::T_NEAR);
    if (instruction.flow == Flow::conditional) {
      if (is_loop(instruction)) code_.lea(rcx, ptr[rcx + 1]);
      code_.skip_if(short_opcode(*instruction.condition), Link::size);
    }
    if (instruction.flow <= Flow::conditional)
      block.links.push_back(write_link(code_, instruction.next_rip()));
    if (instruction.flow != Flow::next)
      block.links.push_back(write_link(code_, *instruction.target));
  }

  Assembler& code_;
  const Plan& plan_;
  uint32_t vector_size_;
  CodeOffset dispatcher_;
  Xbyak::Reg64 log_;
  Xbyak::Reg64 address_;
  Xbyak::Reg64 value_;
  size_t offset_ = 0;  // from the log register to the next record
};

}  // namespace

Translator::Translator(AreaView area, uint32_t vector_size)
    : area_(area), vector_size_(vector_size), code_(std::make_unique<Assembler>(area)) {
  write_dispatcher();
}

Translator::~Translator() = default;

void Translator::restart() {
  area_.table().fill(miss_trap);
  code_->reset();
  write_dispatcher();
}

size_t Translator::used() const { return code_->getSize(); }

// It jumps to the first check for Control::target, with rcx and rdx spilled.
void Translator::write_dispatcher() {
  Assembler& code = *code_;
  code.int3();
  dispatcher_ = code.here();
  code.spill({rcx, rdx});
  code.compare_with_limit(rsp, code.control.minus_stack_limit);
  code.jump_if_rcx_is_zero(miss_trap);
  code.movzx(ecx, word[code.shared(code.control.target)]);
  code.lea(rdx, ptr[code.shared(code.table)]);
  code.mov(ecx, dword[rdx + rcx * sizeof(CodeOffset)]);
  code.lea(rcx, ptr[rdx + rcx + (layout::code - layout::table)]);
  code.jmp(rcx);
}

Link Translator::add_to_table(Address target) {
  Assembler& code = *code_;
  CodeOffset& first_check = area_.table()[static_cast<uint16_t>(target.value)];
  const CodeOffset next_check = std::exchange(first_check, code.here());
  code.mov(rcx, qword[code.shared(code.control.target)]);
  code.mov(rdx, -target.value);
  code.lea(rcx, ptr[rcx + rdx]);
  code.skip_if(Assembler::jrcxz_opcode, Link::size);
  code.jmp(code.at(next_check), Assembler::T_NEAR);
  code.unspill({rcx, rdx});
  return write_link(code, target);
}

// It keeps rcx too: on a CPU with FRED, `syscall` doesn't overwrite that.
CodeOffset Translator::write_gate(const Site& call) {
  Assembler& code = *code_;
  const CodeOffset trap = code.here();
  code.int3();
  const CodeOffset entry = code.here();
  code.spill({rcx, rdx});
  code.movzx(ecx, byte[code.shared(code.control.may_enter_call)]);
  code.jump_if_rcx_is_zero(trap);
  code.trap_unless_bytes_at(call.rip, call.bytes.span(), rdx);
  code.unspill({rcx, rdx});
  code.jmp(ptr[rip]);
  code.dq(call.rip.value);
  return entry;
}

Block Translator::translate(const Plan& plan, uint32_t id) {
  Block block{.id = id};
  BlockWriter(*code_, plan, vector_size_, dispatcher_).write(block);
  block.copies = plan.copies;
  block.gather_traits();
  for (const TranslatedInstruction& copy : block.copies) {
    block.register_total += copy.register_count;
    if (&copy != &block.copies.back()) block.last_record += copy.record.size;
    block.access_total += copy.reads + copy.writes;
  }
  return block;
}

void Translator::connect(const Link& link, CodeOffset entry) const {
  constexpr uint8_t near_jump = 0xe9;
  const uint32_t distance = entry - (link.place + Link::size);
  area_.code()[link.place] = near_jump;
  std::memcpy(area_.code() + link.place + 1, &distance, sizeof distance);
}

}  // namespace ripwalk::tracer::burst
