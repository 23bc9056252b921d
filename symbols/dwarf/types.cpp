#include "symbols/dwarf/types.h"

#include <fmt/format.h>

namespace ripwalk::symbols {
namespace {

constexpr int max_nesting = 3;
constexpr size_t max_fields = 256;  // in a whole tree
constexpr size_t max_name_size = 200;
constexpr int max_declarator_depth = 12;

bool is_pointer(int tag) {
  return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
         tag == DW_TAG_rvalue_reference_type;
}

// An array's lengths, outermost first; 0 where one isn't constant.
std::vector<uint64_t> dimensions(const Die& array) {
  std::vector<uint64_t> lengths;
  for (const Die& range : array.children()) {
    if (range.tag() != DW_TAG_subrange_type) continue;
    const auto last = range.number(DW_AT_upper_bound);
    lengths.push_back(
        range.number(DW_AT_count)
            .value_or(last ? *last + 1 - range.number(DW_AT_lower_bound).value_or(0) : 0));
  }
  return lengths;
}

std::string brackets(std::span<const uint64_t> lengths) {
  std::string text;
  for (const uint64_t length : lengths) text += length ? fmt::format("[{}]", length) : "[]";
  return text;
}

// As C spells it: `declarator` is what stands around the missing name, such as "*" or "(*)[3]".
std::string spell(const Die& type, const std::string& declarator, int depth) {
  const auto named = [&](std::string_view name) {
    const bool joined = declarator.empty() || declarator.starts_with('[');
    return fmt::format("{}{}{}", name.substr(0, max_name_size), joined ? "" : " ", declarator);
  };
  const auto around = [&](const std::string& inner) {
    return spell(type.type(), inner, depth + 1);
  };
  const auto suffixed = [&](const std::string& suffix) {
    const bool binds_loosely = declarator.starts_with('*') || declarator.starts_with('&');
    return around((binds_loosely ? '(' + declarator + ')' : declarator) + suffix);
  };
  const auto qualified = [&](const std::string& word) {
    if (is_pointer(type.type().tag())) return around(named(word));
    const std::string rest = around(declarator);
    return rest.starts_with(word + ' ') ? rest : word + ' ' + rest;
  };

  if (!type) return named("void");
  if (!type.name().empty()) return named(type.name());
  if (depth == max_declarator_depth) return named("?");
  switch (type.tag()) {
    case DW_TAG_pointer_type: return around('*' + declarator);
    case DW_TAG_reference_type: return around('&' + declarator);
    case DW_TAG_rvalue_reference_type: return around("&&" + declarator);
    case DW_TAG_const_type: return qualified("const");
    case DW_TAG_volatile_type: return qualified("volatile");
    case DW_TAG_atomic_type: return qualified("_Atomic");
    case DW_TAG_restrict_type: return around(declarator);
    case DW_TAG_array_type: return suffixed(brackets(dimensions(type)));
    case DW_TAG_subroutine_type: return suffixed("()");
    case DW_TAG_union_type: return named("union {...}");
    case DW_TAG_enumeration_type: return named("enum {...}");
    default: return named(type.is_aggregate() ? "struct {...}" : "?");
  }
}

TypeKind kind_of_encoding(uint64_t encoding) {
  switch (encoding) {
    case DW_ATE_signed: return TypeKind::signed_integer;
    case DW_ATE_unsigned:
    case DW_ATE_UTF: return TypeKind::unsigned_integer;
    case DW_ATE_signed_char:
    case DW_ATE_unsigned_char: return TypeKind::character;
    case DW_ATE_boolean: return TypeKind::boolean;
    case DW_ATE_float: return TypeKind::floating;
    default: return TypeKind::unknown;
  }
}

TypeKind integer_kind(const Die& base) {
  const uint64_t encoding = base.number(DW_AT_encoding).value_or(DW_ATE_signed);
  return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ? TypeKind::signed_integer
                                                                     : TypeKind::unsigned_integer;
}

// uint8_t and its kin are chars only to the compiler.
bool names_a_small_integer(Die type) {
  for (int depth = 0; type && depth < max_die_depth; ++depth, type = type.type())
    if (type.name().find("int") != std::string_view::npos && type.name().ends_with("8_t"))
      return true;
  return false;
}

TypeKind kind_of(const Die& type) {
  const Die plain = underlying_type(type);
  if (!plain) return TypeKind::none;
  if (plain.is_aggregate()) return TypeKind::structure;
  if (is_pointer(plain.tag())) return TypeKind::pointer;
  if (plain.tag() == DW_TAG_array_type) return TypeKind::array;
  if (plain.tag() == DW_TAG_enumeration_type) return integer_kind(underlying_type(plain.type()));
  const TypeKind kind = kind_of_encoding(plain.number(DW_AT_encoding).value_or(0));
  return kind == TypeKind::character && names_a_small_integer(type) ? integer_kind(plain) : kind;
}

class TypeReader {
 public:
  Type read(const Die& die, int nesting) {
    Type type{spell(die, "", 0), kind_of(die), size_of(die)};
    if (nesting >= max_nesting) return type;
    const Die plain = underlying_type(die);
    if (type.kind == TypeKind::structure) add_members(plain, 0, nesting, type.fields);
    if (type.kind == TypeKind::array && take_field())
      type.fields.push_back({"", 0, element(plain, dimensions(plain), nesting + 1)});
    return type;
  }

 private:
  bool take_field() { return fields_read_++ < max_fields; }

  // DWARF has one entry for int[2][3]; in the model its element is an int[3].
  Type element(const Die& array, std::span<const uint64_t> lengths, int nesting) {
    if (lengths.size() <= 1 || !take_field()) return read(array.type(), nesting);
    lengths = lengths.subspan(1);
    Type inner = element(array, lengths, nesting);
    Type row{spell(array.type(), brackets(lengths), 0), TypeKind::array, lengths[0] * inner.size};
    row.fields.push_back({"", 0, std::move(inner)});
    return row;
  }

  // Members of base classes and anonymous unions are listed as the source refers to them.
  void add_members(const Die& aggregate, uint64_t start, int nesting, std::vector<Field>& into) {
    for (const Die& member : data_members(aggregate)) {
      const auto offset = member_offset(member);
      if (!offset || member.has_own(DW_AT_bit_size)) continue;
      if (!take_field()) return;
      if (member.name().empty())
        add_members(underlying_type(member.type()), start + *offset, nesting, into);
      else
        into.push_back(
            {std::string(member.name()), start + *offset, read(member.type(), nesting + 1)});
    }
  }

  size_t fields_read_ = 0;
};

}  // namespace

Type read_type(const Die& type) { return TypeReader().read(type, 0); }

Die underlying_type(Die type) {
  for (int depth = 0; depth < max_die_depth; ++depth) {
    const int tag = type.tag();
    if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
        tag != DW_TAG_restrict_type && tag != DW_TAG_atomic_type)
      break;
    type = type.type();
  }
  return type;
}

uint64_t size_of(const Die& type) {
  uint64_t count = 1;
  Die plain = underlying_type(type);
  for (int depth = 0; plain && depth < max_die_depth; ++depth) {
    if (const auto size = plain.number(DW_AT_byte_size)) return count * *size;
    if (plain.tag() != DW_TAG_array_type) {
      uint8_t word = 0;
      Dwarf_Die unit;
      dwarf_diecu(plain.raw(), &unit, &word, nullptr);
      if (plain.tag() == DW_TAG_ptr_to_member_type)
        return count * word * (plain.type().tag() == DW_TAG_subroutine_type ? 2 : 1);
      return is_pointer(plain.tag()) || plain.name() == "decltype(nullptr)" ? count * word : 0;
    }
    for (const uint64_t length : dimensions(plain)) count *= length;
    plain = underlying_type(plain.type());
  }
  return 0;
}

std::vector<Die> data_members(const Die& aggregate) {
  std::vector<Die> members = aggregate.children();
  std::erase_if(members, [](const Die& die) {
    // DWARF 4 lists static members as declared members.
    return die.tag() != DW_TAG_inheritance &&
           (die.tag() != DW_TAG_member || die.has_own(DW_AT_declaration));
  });
  return members;
}

std::optional<uint64_t> member_offset(const Die& member) {
  if (!member.has_own(DW_AT_data_member_location))
    return member.number(DW_AT_data_bit_offset).value_or(0) / 8;
  if (const auto offset = member.number(DW_AT_data_member_location)) return offset;
  const std::vector<LocationEntry> found = locations(member, DW_AT_data_member_location);
  if (found.size() != 1 || found[0].expression.size() != 1 ||
      found[0].expression[0].atom != DW_OP_plus_uconst)
    return std::nullopt;
  return found[0].expression[0].number;
}

}  // namespace ripwalk::symbols
