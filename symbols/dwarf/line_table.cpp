#include "symbols/dwarf/line_table.h"

#include "symbols/byte_cursor.h"
#include "symbols/dwarf/die.h"

namespace ripwalk::symbols {
namespace {

struct LineProgram {
  uint8_t instruction_size = 1;
  bool starts_as_statement = false;
  int line_base = 0;
  uint8_t line_range = 0;
  uint8_t first_special_opcode = 0;
  std::span<const uint8_t> operand_counts;  // of the standard opcodes, from 1
  std::span<const uint8_t> code;
};

// The tables of folders and files are left to libdw.
std::optional<LineProgram> read_header(ByteCursor section) {
  const bool is_dwarf64 = section.take({0xff, 0xff, 0xff, 0xff});
  const auto take_sized = [&](ByteCursor& from) {
    const auto size = is_dwarf64 ? from.take_number<int64_t>() : from.take_number<uint32_t>();
    return ByteCursor(from.take_bytes(size.value_or(0)).value_or(std::span<const uint8_t>()));
  };
  ByteCursor unit = take_sized(section);
  const int64_t version = unit.take_number<uint16_t>().value_or(0);
  if (version >= 5) unit.take_bytes(2);  // the sizes of an address and a segment selector
  ByteCursor header = take_sized(unit);
  const auto byte = [&] { return static_cast<uint8_t>(header.take_number<uint8_t>().value_or(0)); };

  LineProgram program{.instruction_size = byte(), .code = unit.rest()};
  if (version >= 4) byte();  // operations in an instruction, for VLIW machines
  program.starts_as_statement = byte() != 0;
  program.line_base = static_cast<int>(header.take_number<int8_t>().value_or(0));
  program.line_range = byte();
  program.first_special_opcode = byte();
  const auto counts = header.take_bytes(program.first_special_opcode - uint64_t{1});
  if (version < 2 || version > 5 || program.line_range == 0 || !counts) return std::nullopt;
  program.operand_counts = *counts;
  return program;
}

class LineMachine {
 public:
  explicit LineMachine(const LineProgram& program) : program_(program), code_(program.code) {}

  std::vector<LineRow> run() && {
    start_sequence();
    while (const auto opcode = code_.take_number<uint8_t>()) {
      if (*opcode >= program_.first_special_opcode)
        run_special(*opcode - program_.first_special_opcode);
      else if (*opcode != 0)
        run_standard(*opcode);
      else if (const auto extended = code_.take_block())
        run_extended(ByteCursor(*extended));
      else
        break;
    }
    rows_.resize(sequence_);
    return std::move(rows_);
  }

 private:
  void run_special(int number) {
    advance(number / program_.line_range);
    state_.line += program_.line_base + number % program_.line_range;
    add_row();
  }

  void run_standard(uint8_t opcode) {
    const auto operand = [&] { return code_.take_leb128().value_or(0); };
    switch (opcode) {
      case DW_LNS_copy: add_row(); break;
      case DW_LNS_advance_pc: advance(operand()); break;
      case DW_LNS_advance_line: state_.line += code_.take_signed_leb128().value_or(0); break;
      case DW_LNS_set_file: state_.file = operand(); break;
      case DW_LNS_negate_stmt: state_.is_statement = !state_.is_statement; break;
      case DW_LNS_const_add_pc:
        advance((UINT8_MAX - program_.first_special_opcode) / program_.line_range);
        break;
      case DW_LNS_fixed_advance_pc:
        address_ = address_ + code_.take_number<uint16_t>().value_or(0);
        break;
      default:
        for (int count = program_.operand_counts[opcode - 1]; count > 0; --count) operand();
    }
  }

  void run_extended(ByteCursor operation) {
    if (operation.take({DW_LNE_end_sequence})) {
      end_last_row();
      if (sequence_ < rows_.size() && is_discarded({rows_[sequence_].code.start, address_}))
        rows_.resize(sequence_);
      start_sequence();
    } else if (operation.take({DW_LNE_set_address})) {
      const auto address = operation.rest().size() == sizeof(uint32_t)
                               ? operation.take_number<uint32_t>()
                               : operation.take_number<int64_t>();
      address_ = {static_cast<uint64_t>(address.value_or(0))};
    }
  }

  void advance(uint64_t instructions) {
    address_ = address_ + instructions * program_.instruction_size;
  }

  void add_row() {
    end_last_row();
    state_.code = {address_, address_};
    rows_.push_back(state_);
  }

  void end_last_row() {
    if (sequence_ < rows_.size()) rows_.back().code.end = address_;
  }

  void start_sequence() {
    sequence_ = rows_.size();
    address_ = {};
    state_ = {.is_statement = program_.starts_as_statement};
  }

  LineProgram program_;
  ByteCursor code_;
  ElfAddress address_;
  LineRow state_;
  std::vector<LineRow> rows_;
  size_t sequence_ = 0;  // the first row of the open one
};

}  // namespace

std::vector<LineRow> read_line_table(std::span<const uint8_t> section, uint64_t offset) {
  if (offset >= section.size()) return {};
  const auto program = read_header(ByteCursor(section.subspan(offset)));
  return program ? LineMachine(*program).run() : std::vector<LineRow>();
}

}  // namespace ripwalk::symbols
