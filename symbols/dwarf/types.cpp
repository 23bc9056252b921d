#include "symbols/dwarf/types.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

namespace ripwalk::symbols {
namespace {

// A type that has too many members is read less deeply, so that its later ones aren't lost.
constexpr std::array nestings = {8, 3, 1};
constexpr size_t max_pointees = 20'000;  // of a file
constexpr size_t max_fields = 256;       // in a whole tree
constexpr size_t max_name_size = 200;
constexpr int max_declarator_depth = 12;

bool is_pointer(int tag) {
  return tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ||
         tag == DW_TAG_rvalue_reference_type;
}

struct Dimension {
  uint64_t length;  // 0 if it isn't constant
  int64_t first_index;
};

bool is_column_major(const Die& array) {
  constexpr std::array<int, 5> fortran = {DW_LANG_Fortran77, DW_LANG_Fortran90, DW_LANG_Fortran95,
                                          DW_LANG_Fortran03, DW_LANG_Fortran08};
  const auto stated = array.number(DW_AT_ordering);
  return stated ? *stated == DW_ORD_col_major : std::ranges::count(fortran, array.language()) > 0;
}

// As the source lists them.
std::vector<Dimension> dimensions(const Die& array) {
  Dwarf_Sword usual_first = 0;
  dwarf_default_lower_bound(array.language(), &usual_first);
  std::vector<Dimension> found;
  for (const Die& range : array.children()) {
    if (range.tag() != DW_TAG_subrange_type) continue;
    const uint64_t first = range.number(DW_AT_lower_bound).value_or(usual_first);
    const auto last = range.number(DW_AT_upper_bound);
    found.push_back({range.number(DW_AT_count).value_or(last ? *last + 1 - first : 0),
                     static_cast<int64_t>(first)});
  }
  return found;
}

std::string brackets(std::span<const Dimension> all) {
  std::string text;
  for (const auto [length, first_index] : all) text += length ? fmt::format("[{}]", length) : "[]";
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

Die without_qualifiers(Die type) {
  const Die plain = underlying_type(type);
  for (int depth = 0; depth < max_die_depth; ++depth, type = type.type())
    if (type.tag() == DW_TAG_typedef || type.identity() == plain.identity()) break;
  return type;
}

// In C a structure goes by its typedef. In C++ that is mostly a template's, such as value_type.
Die as_people_name_it(const Die& type) {
  const Die plain = underlying_type(type);
  const int language = type.language();
  const bool is_c = language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
                    language == DW_LANG_C11;
  return is_c || plain.name().empty() ? without_qualifiers(type) : plain;
}

// FNV-1a, which unlike std::hash is the same in every build of ripwalk.
uint32_t hash_of(std::string_view text) {
  uint32_t hash = 2166136261;
  for (const unsigned char letter : text) hash = (hash ^ letter) * 16777619;
  return hash;
}

}  // namespace

// The reading of one type.
class TypeReader::Tree {
 public:
  Tree(TypeReader& owner, int most_nesting) : owner_(owner), most_nesting_(most_nesting) {}

  Type read(const Die& die, int nesting) {
    Type type{spell(die, "", 0), kind_of(die), size_of(die)};
    const Die plain = underlying_type(die);
    if (type.kind == TypeKind::pointer) type.pointee = owner_.pointee_id(plain.type(), 0);
    if (nesting >= most_nesting_) return type;
    if (type.kind == TypeKind::structure) add_members(plain, 0, nesting, type.fields);
    if (type.kind == TypeKind::array) {
      std::vector<Dimension> outermost_first = dimensions(plain);
      if (is_column_major(plain)) std::ranges::reverse(outermost_first);
      add_element(plain, outermost_first, nesting + 1, type);
    }
    return type;
  }

  bool is_whole() const { return fields_read_ <= max_fields; }

 private:
  bool take_field() { return fields_read_++ < max_fields; }

  // DWARF has one entry for int[2][3]; in the model its element is an int[3].
  void add_element(const Die& array, std::span<const Dimension> rest, int nesting, Type& into) {
    if (rest.empty() || !take_field()) return;
    into.first_index = rest[0].first_index;
    into.is_column_major = is_column_major(array);
    rest = rest.subspan(1);
    if (rest.empty()) return into.fields.push_back({"", 0, read(array.type(), nesting)});

    Type row{spell(array.type(), brackets(rest), 0), TypeKind::array, size_of(array.type())};
    for (const Dimension dimension : rest) row.size *= dimension.length;
    add_element(array, rest, nesting, row);
    into.fields.push_back({"", 0, std::move(row)});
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

  TypeReader& owner_;
  int most_nesting_;
  size_t fields_read_ = 0;
};

const Type& TypeReader::read(const Die& type) {
  const auto [entry, is_new] = types_.try_emplace(type.identity());
  for (size_t i = 0; is_new && i < nestings.size(); ++i) {
    Tree tree(*this, nestings[i]);
    entry->second = tree.read(type, 0);
    if (tree.is_whole()) break;
  }
  return entry->second;
}

// Each unit has its own entry for a type, and unrelated types may have one name.
std::string TypeReader::pointee_id(const Die& pointee, int depth) {
  const Die plain = underlying_type(pointee);
  if (!plain || plain.tag() == DW_TAG_subroutine_type || depth == max_declarator_depth) return {};
  if (plain.has_own(DW_AT_declaration)) return spell(plain, "", 0);
  if (const auto known = ids_.find(pointee.identity()); known != ids_.end()) return known->second;

  std::string layout = fmt::format("{} {}", spell(plain, "", 0), size_of(plain));
  if (is_pointer(plain.tag())) layout += pointee_id(plain.type(), depth + 1);
  if (plain.is_aggregate())
    for (const Die& member : data_members(plain))
      layout += fmt::format(" {} {}", member_offset(member).value_or(0),
                            spell(member.type(), std::string(member.name()), 0));

  const Die named = as_people_name_it(pointee);
  const bool has_tag = plain.is_aggregate() && !plain.name().empty();
  const std::string name = spell(has_tag ? plain : named, "", 0);
  const std::string id = fmt::format("{}#{:08x}", name.substr(0, name.find('<')), hash_of(layout));
  pointees_.try_emplace(id, named);
  return ids_[pointee.identity()] = id;
}

void TypeReader::add_new_pointees(const Type& type, std::vector<Pointee>& into) {
  for (std::vector<const Type*> open = {&type}; !open.empty();) {
    const Type& next = *open.back();
    open.pop_back();
    for (const Field& field : next.fields) open.push_back(&field.type);

    const auto found = next.pointee.empty() ? pointees_.end() : pointees_.find(next.pointee);
    if (found == pointees_.end() || !found->second || added_ == max_pointees) continue;
    ++added_;
    open.push_back(&read(std::exchange(found->second, {})));
    into.push_back({next.pointee, *open.back()});
  }
}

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
    for (const Dimension dimension : dimensions(plain)) count *= dimension.length;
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
