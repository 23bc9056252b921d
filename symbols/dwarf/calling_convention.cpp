#include "symbols/dwarf/calling_convention.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "abi/functions/prototype.h"
#include "symbols/dwarf/types.h"

namespace ripwalk::symbols {
namespace {

constexpr uint64_t eightbyte = 8;
constexpr int max_visited_members = 1000;

bool is_copy_constructor(const Die& method, const Die& type) {
  if (method.name() != type.name().substr(0, type.name().find('<'))) return false;
  std::vector<Die> parameters = method.children();
  std::erase_if(parameters, [](const Die& die) {
    return die.tag() != DW_TAG_formal_parameter || die.flag(DW_AT_artificial);
  });
  if (parameters.size() != 1) return false;
  const Die reference = underlying_type(parameters[0].type());
  return (reference.tag() == DW_TAG_reference_type ||
          reference.tag() == DW_TAG_rvalue_reference_type) &&
         underlying_type(reference.type()).name() == type.name();
}

bool has_only_deleted_copiers(const Die& type) {
  std::vector<Die> copiers = type.children();
  std::erase_if(copiers, [&](const Die& member) {
    return member.tag() != DW_TAG_subprogram || !is_copy_constructor(member, type);
  });
  return !copiers.empty() &&
         std::ranges::all_of(copiers, [](const Die& method) { return method.flag(DW_AT_deleted); });
}

// "Non-trivial for the purposes of calls" in the Itanium C++ ABI. clang says so; gcc doesn't.
bool has_nontrivial_method(const Die& type) {
  if (const auto stated = type.number(DW_AT_calling_convention))
    return *stated == DW_CC_pass_by_reference;
  if (has_only_deleted_copiers(type)) return true;
  return std::ranges::any_of(type.children(), [&](const Die& member) {
    if (member.number(DW_AT_virtuality).value_or(0) != DW_VIRTUALITY_none) return true;
    return member.tag() == DW_TAG_subprogram && !member.flag(DW_AT_artificial) &&
           !member.flag(DW_AT_deleted) && member.number(DW_AT_defaulted) != DW_DEFAULTED_in_class &&
           (member.name().starts_with('~') || is_copy_constructor(member, type));
  });
}

// The psABI's classes of an eightbyte. Where two members share one, the later class prevails.
enum class Class : uint8_t { none, sse_up, sse, x87_up, x87, integer, memory };

Class merged(Class a, Class b) {
  const auto [low, high] = std::minmax(a, b);
  const bool is_x87 = high == Class::x87 || high == Class::x87_up;
  return is_x87 && low != Class::none && low != high ? Class::memory : high;
}

// What the psABI's classification needs to know of a type.
class Layout {
 public:
  explicit Layout(const Die& type) : size(size_of(type)) {
    is_incomplete = size == 0;
    visit(type, 0);
    if (classes_[1] == Class::x87_up && classes_[0] != Class::x87) classes_[1] = Class::memory;
    if (classes_[1] == Class::sse_up && classes_[0] != Class::sse) classes_[1] = Class::sse;
  }

  bool is_memory() const { return size > 2 * eightbyte || is_misaligned || count(Class::memory); }
  bool fits_registers() const { return !is_memory() && !count(Class::x87); }
  // The compiler's options, such as -mavx, decide whether such a vector goes in a register.
  bool depends_on_options(Architecture architecture) const {
    return widest_vector == size && size > (architecture == Architecture::x86_64 ? 16 : 0);
  }
  size_t count(Class wanted) const { return std::ranges::count(classes_, wanted); }

  // For one that fits registers. Each eightbyte takes the next of its class.
  std::vector<Storage> pieces_in(std::span<const Register> integers, Register vector) const {
    std::vector<Storage> pieces;
    for (uint64_t at = 0; at < size; at += eightbyte) {
      const Class kind = classes_[at / eightbyte];
      Storage piece{Storage::Kind::reg, std::min(size - at, eightbyte)};
      if (kind == Class::sse_up) {
        pieces.back().size += piece.size;
        continue;
      }
      if (kind == Class::none) piece.kind = Storage::Kind::optimised_out;
      if (kind == Class::sse) piece.reg = std::exchange(vector, vector + 1);
      if (kind == Class::integer) piece.reg = std::exchange(integers, integers.subspan(1)).front();
      pieces.push_back(piece);
    }
    return pieces;
  }

  uint64_t size;
  uint64_t alignment = 1;
  bool by_reference = false;
  bool is_incomplete = false;
  bool is_misaligned = false;
  uint64_t stated_alignment = 1;  // by alignas
  uint64_t widest_vector = 0;

 private:
  void visit(const Die& type, uint64_t offset) {
    if (++visited_ > max_visited_members) return;
    const Die plain = underlying_type(type);
    if (plain.is_aggregate()) {
      is_incomplete |= plain.has_own(DW_AT_declaration);
      by_reference |= has_nontrivial_method(plain);
      note_alignment(plain);
      for (const Die& member : data_members(plain)) {
        note_alignment(member);
        const uint64_t start = offset + member_offset(member).value_or(0);
        if (member.has_own(DW_AT_bit_size))
          mark(start, Class::integer);
        else
          visit(member.type(), start);
      }
    } else if (plain.tag() == DW_TAG_array_type && !plain.flag(DW_AT_GNU_vector)) {
      const uint64_t step = std::max<uint64_t>(size_of(plain.type()), 1);
      for (uint64_t at = 0; at < std::min(size_of(plain), 2 * eightbyte); at += step)
        visit(plain.type(), offset + at);
    } else {
      visit_scalar(plain, offset);
    }
  }

  void note_alignment(const Die& die) {
    stated_alignment = std::max(stated_alignment, die.number(DW_AT_alignment).value_or(1));
  }

  void visit_scalar(const Die& type, uint64_t offset) {
    const uint64_t width = size_of(type);
    const auto encoding = type.number(DW_AT_encoding);
    const bool is_complex = encoding == DW_ATE_complex_float;
    const bool is_vector = type.tag() == DW_TAG_array_type;
    const bool is_sse = is_vector || encoding == DW_ATE_float || encoding == DW_ATE_decimal_float;
    const bool has_halves = is_complex || (type.tag() == DW_TAG_ptr_to_member_type && width > 8);
    const uint64_t natural = std::max<uint64_t>(has_halves ? width / 2 : width, 1);
    alignment = std::max(alignment, natural);
    is_misaligned |= offset % natural != 0;
    // Only the name tells the x87's long double from a 128-bit IEEE number.
    const bool is_x87 = (is_complex || encoding == DW_ATE_float) && natural > eightbyte &&
                        !type.name().ends_with("128");
    if (is_vector) widest_vector = std::max(widest_vector, width);
    const Class first = is_x87 ? Class::x87 : is_sse || is_complex ? Class::sse : Class::integer;
    const Class last = is_x87 ? Class::x87_up : is_sse ? Class::sse_up : first;
    mark(offset, first);
    mark(offset + std::max<uint64_t>(width, 1) - 1, last);
  }

  void mark(uint64_t offset, Class added) {
    if (offset >= 2 * eightbyte) return;
    classes_[offset / eightbyte] = merged(classes_[offset / eightbyte], added);
  }

  std::array<Class, 2> classes_{};
  int visited_ = 0;
};

uint64_t round_up(uint64_t value, uint64_t step) { return (value + step - 1) / step * step; }

bool is_returned_in_memory(const Die& type, const Layout& layout, Architecture architecture) {
  const Die plain = underlying_type(type);
  if (architecture == Architecture::x86_32) {
    constexpr uint64_t long_double_size = 12;
    return plain.is_aggregate() || layout.size > long_double_size ||
           (plain.tag() == DW_TAG_ptr_to_member_type && layout.size == eightbyte);
  }
  if (!plain.is_aggregate() && layout.count(Class::x87))
    return false;  // in st0, and st1 if it is complex
  return layout.by_reference || layout.is_memory();
}

}  // namespace

// A result that doesn't come back in registers takes a hidden first parameter.
CallingConvention::CallingConvention(Architecture architecture, const Die& result_type)
    : architecture_(architecture) {
  const Layout layout(result_type);
  const bool is_aggregate = underlying_type(result_type).is_aggregate();
  if (layout.depends_on_options(architecture) && !layout.by_reference) {
    lost_ = true;
  } else if (is_returned_in_memory(result_type, layout, architecture)) {
    pass_address();
    result_pieces_ = {{.kind = Storage::Kind::memory, .size = layout.size, .formula = "rax"}};
  } else if (layout.is_incomplete) {
    lost_ = is_aggregate;
  } else if (architecture == Architecture::x86_64 && layout.fits_registers() &&
             (is_aggregate || layout.size > eightbyte)) {
    result_pieces_ = layout.pieces_in(std::array{Register::rax, Register::rdx}, Register::vector0);
  }
}

std::string CallingConvention::pass_address() {
  if (architecture_ == Architecture::x86_64 && integers_ < abi::argument_registers.size())
    return std::string(register_name(abi::argument_registers[integers_++], 16));
  const uint32_t word = word_size(architecture_);
  return fmt::format("cfa {} + load{}", std::exchange(stack_, stack_ + word), word);
}

void CallingConvention::place(const Die& type, Parameter& parameter) {
  const Layout layout(type);
  const uint64_t word = word_size(architecture_);
  lost_ |=
      !layout.by_reference && (layout.is_incomplete || layout.depends_on_options(architecture_));
  if (lost_) return;
  if (layout.by_reference)
    return parameter.pieces.push_back(
        {.kind = Storage::Kind::memory, .size = layout.size, .formula = pass_address()});
  if (architecture_ == Architecture::x86_32)
    return place_on_stack(layout.size, layout.alignment >= 16 ? layout.alignment : word, parameter);

  const size_t integers = layout.count(Class::integer);
  const size_t vectors = layout.count(Class::sse);
  if (!layout.fits_registers() || integers_ + integers > abi::argument_registers.size() ||
      vectors_ + vectors > abi::vector_argument_count)
    return place_on_stack(layout.size, std::max({layout.alignment, layout.stated_alignment, word}),
                          parameter);
  if (integers + vectors == 1)
    parameter.reg = integers ? abi::argument_registers[integers_] : Register::vector0 + vectors_;
  else
    parameter.pieces = layout.pieces_in(std::span(abi::argument_registers).subspan(integers_),
                                        Register::vector0 + vectors_);
  integers_ += integers;
  vectors_ += vectors;
}

void CallingConvention::place_on_stack(uint64_t size, uint64_t alignment, Parameter& parameter) {
  stack_ = round_up(stack_, alignment);
  parameter.cfa_offset = stack_;
  stack_ += round_up(size, word_size(architecture_));
}

bool CallingConvention::passes_arguments_in(Register reg) {
  return is_vector(reg) ? reg < Register::vector0 + abi::vector_argument_count
                        : std::ranges::count(abi::argument_registers, reg) != 0;
}

}  // namespace ripwalk::symbols
