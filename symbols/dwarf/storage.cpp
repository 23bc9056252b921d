#include "symbols/dwarf/storage.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <span>
#include <string>

#include "symbols/dwarf/types.h"

namespace ripwalk::symbols {
namespace {

using Kind = Storage::Kind;
using Operations = std::span<const Dwarf_Op>;

constexpr uint64_t longest_constant = 256;

std::string word_for(uint64_t number) {
  const auto value = static_cast<int64_t>(number);
  return value > -0x10000 && value < 0x10000 ? std::to_string(value) : fmt::format("{:#x}", number);
}

std::vector<Storage> constant_pieces(const Dwarf_Block& block) {
  std::vector<Storage> pieces;
  for (size_t at = 0; at < std::min(block.length, longest_constant); at += 8) {
    const size_t size = std::min<size_t>(block.length - at, 8);
    uint64_t word = 0;
    std::memcpy(&word, block.data + at, size);
    pieces.push_back({.kind = Kind::value, .size = size, .formula = word_for(word)});
  }
  return pieces;
}

// The operations that are one word whatever surrounds them.
std::string_view plain_word(uint8_t atom) {
  static const std::map<uint8_t, std::string_view> words = {
      {DW_OP_plus, "+"},    {DW_OP_minus, "-"},   {DW_OP_mul, "*"},
      {DW_OP_and, "&"},     {DW_OP_or, "|"},      {DW_OP_xor, "^"},
      {DW_OP_shl, "<<"},    {DW_OP_shr, ">>>"},   {DW_OP_shra, ">>"},
      {DW_OP_neg, "neg"},   {DW_OP_not, "not"},   {DW_OP_abs, "abs"},
      {DW_OP_eq, "=="},     {DW_OP_ne, "!="},     {DW_OP_lt, "<"},
      {DW_OP_le, "<="},     {DW_OP_gt, ">"},      {DW_OP_ge, ">="},
      {DW_OP_dup, "dup"},   {DW_OP_drop, "drop"}, {DW_OP_swap, "swap"},
      {DW_OP_over, "over"}, {DW_OP_rot, "rot"},   {DW_OP_call_frame_cfa, "cfa"}};
  const auto found = words.find(atom);
  return found == words.end() ? std::string_view() : found->second;
}

std::optional<Register> register_in(const Dwarf_Op& operation, Architecture architecture) {
  if (operation.atom >= DW_OP_reg0 && operation.atom <= DW_OP_reg31)
    return dwarf_register(operation.atom - DW_OP_reg0, architecture);
  if (operation.atom == DW_OP_regx) return dwarf_register(operation.number, architecture);
  return std::nullopt;
}

// The writing of one formula.
class Formula {
 public:
  Formula(const LocationEntry& location, const LocationContext& context)
      : attribute_(&location.attribute), context_(context) {}

  // Nothing if it has an operation that formulas lack.
  std::optional<std::string> write(Operations operations) {
    std::map<uint64_t, size_t> starts;  // each operation's first word, by its offset
    for (const Dwarf_Op& operation : operations) {
      starts[operation.offset] = words_.size();
      if (!add(operation)) return std::nullopt;
    }
    for (const auto& [word, destination] : jumps_) {
      const auto next = starts.lower_bound(destination);
      const size_t index = next == starts.end() ? words_.size() : next->second;
      if (index <= word) return std::nullopt;
      words_[word] += std::to_string(index - word - 1);
    }
    return fmt::format("{}", fmt::join(words_, " "));
  }

 private:
  bool put(std::string_view word) {
    words_.emplace_back(word);
    return true;
  }
  bool put_offset(uint64_t offset) { return offset == 0 || (put(word_for(offset)) && put("+")); }

  // DWARF's stack holds signed words of the program's width.
  bool put_word(std::string_view word) {
    return put(word) && (context_.architecture == Architecture::x86_64 || put("sx4"));
  }

  bool put_register(uint64_t number) {
    const auto reg = dwarf_register(number, context_.architecture);
    return reg && (is_word(*reg) || is_vector(*reg)) && put_word(register_name(*reg, 16));
  }

  // Typed operations are kept in 64 bits, which is right for integers but not for sums of floats.
  bool take_type(const Dwarf_Op& operation) {
    Dwarf_Die found;
    const Die type =
        dwarf_getlocation_die(attribute_, &operation, &found) == 0 ? Die(found) : Die();
    const uint64_t encoding = type.number(DW_AT_encoding).value_or(DW_ATE_signed);
    const uint64_t size = type ? size_of(type) : 8;
    is_unsigned_ = encoding != DW_ATE_signed && encoding != DW_ATE_signed_char;
    has_float_ |= encoding == DW_ATE_float;
    if (size < 8 && !has_float_) put(fmt::format("{}x{}", *is_unsigned_ ? 'z' : 's', size));
    return size <= 8;
  }

  bool put_indexed(const Dwarf_Op& operation) {
    Dwarf_Attribute indexed;
    Dwarf_Addr address = 0;
    return dwarf_getlocation_attr(attribute_, &operation, &indexed) == 0 &&
           dwarf_formaddr(&indexed, &address) == 0 && put(word_for(address + context_.bias));
  }

  bool put_entry_value(const Dwarf_Op& operation) {
    Dwarf_Attribute inner;
    Dwarf_Op* operations = nullptr;
    size_t count = 0;
    if (dwarf_getlocation_attr(attribute_, &operation, &inner) != 0 ||
        dwarf_getlocation(&inner, &operations, &count) != 0 || count != 1)
      return false;
    const bool is_typed =
        operations->atom == DW_OP_regval_type || operations->atom == DW_OP_GNU_regval_type;
    const auto reg = is_typed ? dwarf_register(operations->number, context_.architecture)
                              : register_in(*operations, context_.architecture);
    has_float_ = reg && is_vector(*reg);
    return reg && put_word(fmt::format("{}@entry", register_name(*reg, 16)));
  }

  bool put_frame_base() {
    constexpr std::array<std::string_view, 3> bases = {"cfa", "rbp", "rsp"};
    return context_.frame_base && put(bases[static_cast<size_t>(context_.frame_base->base)]);
  }

  bool put_jump(const Dwarf_Op& operation) {
    constexpr uint64_t own_size = 3;
    jumps_.emplace_back(words_.size(),
                        operation.offset + own_size + static_cast<int16_t>(operation.number));
    return put(operation.atom == DW_OP_bra ? "if" : "skip");
  }

  // Formulas work in 64 bits, but an untyped value has the width of an address (DWARF 5, 2.5.1).
  void narrow_operands(uint8_t atom) {
    if (context_.architecture == Architecture::x86_64 || is_unsigned_.has_value()) return;
    if (atom == DW_OP_abs || atom == DW_OP_bra) put("sx4");
    const bool takes_unsigned = atom == DW_OP_shr || atom == DW_OP_mod;
    const bool takes_signed =
        atom == DW_OP_div || atom == DW_OP_shra || (atom >= DW_OP_eq && atom <= DW_OP_ne);
    for (int operand = 0; operand < 2 && (takes_unsigned || takes_signed); ++operand) {
      put(takes_unsigned ? "zx4" : "sx4");
      put("swap");
    }
  }

  bool add(const Dwarf_Op& operation) {
    const uint8_t atom = operation.atom;
    const uint64_t number = operation.number;
    if (has_float_) return false;
    narrow_operands(atom);
    if (const std::string_view word = plain_word(atom); !word.empty()) return put(word);
    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) return put(word_for(atom - DW_OP_lit0));
    if (atom >= DW_OP_const1u && atom <= DW_OP_consts) return put(word_for(number));
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
      return put_register(atom - DW_OP_breg0) && put_offset(number);

    switch (atom) {
      case DW_OP_bregx: return put_register(number) && put_offset(operation.number2);
      case DW_OP_fbreg: return put_frame_base() && put_offset(context_.frame_base->offset + number);
      case DW_OP_addr: return put(word_for(number + context_.bias));
      case DW_OP_addrx:
      case DW_OP_GNU_addr_index: return put_indexed(operation);
      case DW_OP_plus_uconst: return put_offset(number);
      case DW_OP_div: return put(is_unsigned_.value_or(false) ? "udiv" : "div");
      case DW_OP_mod: return put(is_unsigned_.value_or(true) ? "umod" : "mod");
      case DW_OP_deref: return put_word(fmt::format("load{}", word_size(context_.architecture)));
      case DW_OP_deref_size: return put(fmt::format("load{}", number));
      case DW_OP_bra:
      case DW_OP_skip: return put_jump(operation);
      case DW_OP_entry_value:
      case DW_OP_GNU_entry_value: return put_entry_value(operation);
      case DW_OP_regval_type:
      case DW_OP_GNU_regval_type: return put_register(number) && take_type(operation);
      case DW_OP_deref_type:
      case DW_OP_GNU_deref_type: return put(fmt::format("load{}", number)) && take_type(operation);
      case DW_OP_convert:
      case DW_OP_GNU_convert:
        if (number != 0) return take_type(operation) && !has_float_;
        is_unsigned_.reset();
        return true;
      default: return false;
    }
  }

  Dwarf_Attribute* attribute_;
  const LocationContext& context_;
  std::vector<std::string> words_;
  std::vector<std::pair<size_t, uint64_t>> jumps_;  // a word, and the offset that it leads to
  std::optional<bool> is_unsigned_;                 // nothing while the top has no type
  bool has_float_ = false;
};

// The pointer or argument that these stand for is nowhere in the running function.
bool is_gone(const Dwarf_Op& operation) {
  return operation.atom == DW_OP_implicit_pointer || operation.atom == DW_OP_GNU_implicit_pointer ||
         operation.atom == DW_OP_GNU_parameter_ref;
}

void add_piece(Operations operations, uint64_t size, const LocationEntry& location,
               const LocationContext& context, std::vector<Storage>& into) {
  if (!operations.empty() && operations.back().atom == DW_OP_GNU_uninit)
    operations = operations.first(operations.size() - 1);
  if (operations.empty() || std::ranges::any_of(operations, is_gone))
    return into.push_back({Kind::optimised_out, size});
  if (const auto reg = register_in(operations[0], context.architecture))
    return into.push_back({operations.size() == 1 ? Kind::reg : Kind::unknown, size, *reg});

  if (Dwarf_Block block;
      operations[0].atom == DW_OP_implicit_value &&
      dwarf_getlocation_implicit_value(&location.attribute, operations.data(), &block) == 0 &&
      block.length == size) {
    std::ranges::move(constant_pieces(block), std::back_inserter(into));
    return;
  }

  const bool is_value = operations.back().atom == DW_OP_stack_value;
  const auto formula =
      Formula(location, context).write(operations.first(operations.size() - is_value));
  if (!formula || (is_value && size > 8)) return into.push_back({Kind::unknown, size});
  into.push_back(
      {.kind = is_value ? Kind::value : Kind::memory, .size = size, .formula = *formula});
}

}  // namespace

std::vector<Storage> storage_of(const LocationEntry& location, uint64_t size,
                                const LocationContext& context) {
  std::vector<Storage> pieces;
  Operations rest = location.expression;
  while (!rest.empty()) {
    const auto end = std::ranges::find_if(rest, [](const Dwarf_Op& operation) {
      return operation.atom == DW_OP_piece || operation.atom == DW_OP_bit_piece;
    });
    const bool is_whole = end == rest.end();
    const bool counts_bits = !is_whole && end->atom == DW_OP_bit_piece;
    if (counts_bits && (end->number % 8 != 0 || end->number2 != 0)) return {{Kind::unknown, size}};
    add_piece({rest.begin(), end}, is_whole ? size : end->number / (counts_bits ? 8 : 1), location,
              context, pieces);
    rest = {is_whole ? end : end + 1, rest.end()};
  }
  if (std::ranges::count(pieces, Kind::optimised_out, &Storage::kind) == std::ssize(pieces))
    pieces.clear();
  return pieces;
}

std::vector<Storage> storage_of_constant(const Die& variable, uint64_t size) {
  std::optional<Dwarf_Attribute> constant = variable.attribute(DW_AT_const_value);
  if (!constant) return {};
  if (Dwarf_Block block; dwarf_formblock(&*constant, &block) == 0) return constant_pieces(block);
  const std::optional<uint64_t> number = variable.number(DW_AT_const_value);
  if (!number || size > 8) return {{Kind::unknown, size}};
  return {{.kind = Kind::value, .size = size, .formula = word_for(*number)}};
}

}  // namespace ripwalk::symbols
