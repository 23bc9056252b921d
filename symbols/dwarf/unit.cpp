#include "symbols/dwarf/unit.h"

#include <unordered_set>

#include "symbols/demangle.h"

namespace ripwalk::symbols {
namespace {

std::optional<ElfAddress> static_address(const Die& variable) {
  Dwarf_Attribute location;
  if (!dwarf_attr(variable.raw(), DW_AT_location, &location)) return std::nullopt;
  Dwarf_Op* operations = nullptr;
  size_t count = 0;
  if (dwarf_getlocation(&location, &operations, &count) != 0 || count != 1) return std::nullopt;
  if (operations->atom == DW_OP_addr) return ElfAddress{operations->number};
  if (operations->atom != DW_OP_addrx && operations->atom != DW_OP_GNU_addr_index)
    return std::nullopt;
  Dwarf_Attribute indexed;
  Dwarf_Addr address = 0;
  if (dwarf_getlocation_attr(&location, operations, &indexed) != 0 ||
      dwarf_formaddr(&indexed, &address) != 0)
    return std::nullopt;
  return ElfAddress{address};
}

// Linkage names in C are internal aliases, such as glibc's __GI_strlen.
std::string function_name(const Die& function) {
  const std::string_view symbol = function.symbol();
  return is_mangled(symbol) ? demangle(symbol) : std::string(function.name());
}

}  // namespace

// One walk over all of a unit's entries, with those that it imports.
class Unit::Collector {
 public:
  static Contents collect(const Die& root) {
    Collector collector;
    collector.visit_children(root, Level::global, 0);
    collector.contents_.functions = RangeIndex<Die>(collector.functions_);
    // Prototypes that lack their types would be taken for ones without parameters or results.
    if (collector.misses_import_) collector.contents_.has_types = false;
    return std::move(collector.contents_);
  }

 private:
  enum class Level { global, member, local };

  void visit_children(const Die& parent, Level level, int depth) {
    if (depth == max_die_depth) return;
    for (const Die& die : parent.children()) {
      contents_.has_types = contents_.has_types || die.flag(DW_AT_prototyped) ||
                            (die.type() && die.type().tag() != DW_TAG_unspecified_type);
      switch (die.tag()) {
        case DW_TAG_subprogram:
          add_function(die);
          if (!die.has_own(DW_AT_declaration) || level != Level::member)
            visit_children(die, Level::local, depth + 1);
          break;
        case DW_TAG_variable: add_variable(die, level); break;
        case DW_TAG_imported_unit:
          visit_import(die.reference(DW_AT_import), level, depth + 1);
          break;
        case DW_TAG_namespace:
        case DW_TAG_module:
        case DW_TAG_lexical_block: visit_children(die, level, depth + 1); break;
        default:
          if (die.is_aggregate()) visit_children(die, Level::member, depth + 1);
      }
    }
  }

  // dwz moves the entries that units have in common to partial units, which import each other.
  void visit_import(const Die& unit, Level level, int depth) {
    if (unit.tag() != DW_TAG_partial_unit && unit.tag() != DW_TAG_compile_unit)
      misses_import_ = true;
    else if (imported_.insert(unit.identity()).second)
      visit_children(unit, level, depth);
  }

  void add_function(const Die& die) {
    contents_.declarations.push_back(die);
    if (die.has_own(DW_AT_declaration)) return;
    if (die.has_own(DW_AT_inline)) contents_.inlined_functions.push_back(die);
    for (const ElfRange range : die.ranges()) functions_.push_back({range, die});
  }

  void add_variable(const Die& die, Level level) {
    if (die.has_own(DW_AT_declaration))
      contents_.declarations.push_back(die);
    else if (const auto address = static_address(die))
      contents_.variables.try_emplace(*address, StaticVariable{die, level == Level::local});
  }

  Contents contents_;
  std::vector<RangeIndex<Die>::Entry> functions_;
  std::unordered_set<const void*> imported_;
  bool misses_import_ = false;
};

// With split DWARF the root is a skeleton, and the entries are in a .dwo file.
Die Unit::tree() {
  uint8_t type = 0;
  Dwarf_Die split{};
  dwarf_cu_info(root_.raw()->cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
  if (type != DW_UT_skeleton || !split.addr) return root_;
  mapped_files_.detach(dwarf_cu_getdwarf(split.cu));
  return Die(split);
}

Unit::Contents& Unit::contents() {
  if (!contents_) contents_ = Collector::collect(tree());
  return *contents_;
}

bool Unit::is_c_family() {
  constexpr uint64_t c_plus_plus_17 = 0x2a, c_plus_plus_20 = 0x2b, c_17 = 0x2c;
  switch (tree().number(DW_AT_language).value_or(0)) {
    case DW_LANG_C:
    case DW_LANG_C89:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case c_17:
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case c_plus_plus_17:
    case c_plus_plus_20: return true;
    default: return false;
  }
}

Die Unit::function_at(ElfAddress address) {
  const Die* const found = contents().functions.find(address);
  return found ? *found : Die();
}

std::optional<Unit::StaticVariable> Unit::variable_at(ElfAddress address) {
  const auto found = contents().variables.find(address);
  return found == contents().variables.end() ? std::nullopt : std::optional(found->second);
}

Die Unit::declaration(std::string_view symbol) {
  if (!declarations_) {
    declarations_.emplace();
    // gcc also declares its built-in functions, under their library names but without types.
    for (const Die& die : contents().declarations)
      if (!die.name().starts_with("__builtin_")) declarations_->try_emplace(die.symbol(), die);
  }
  const auto found = declarations_->find(symbol);
  return found == declarations_->end() ? Die() : found->second;
}

Unit::InlineTree& Unit::inline_tree(const Die& function) {
  const auto [entry, is_new] = inline_trees_.try_emplace(function.identity());
  InlineTree& inlines = entry->second;
  if (!is_new) return inlines;

  std::vector<RangeIndex<size_t>::Entry> ranges;
  const auto visit = [&](const auto& self, const Die& scope, std::optional<size_t> parent,
                         int depth) -> void {
    if (depth == max_die_depth) return;
    for (const Die& die : scope.children()) {
      if (die.tag() == DW_TAG_lexical_block) self(self, die, parent, depth + 1);
      if (die.tag() != DW_TAG_inlined_subroutine) continue;
      const size_t index = inlines.copies.size();
      inlines.copies.push_back({die, parent});
      for (const ElfRange range : die.ranges()) ranges.push_back({range, index});
      self(self, die, index, depth + 1);
    }
  };
  visit(visit, function, std::nullopt, 0);
  inlines.innermost = RangeIndex<size_t>(ranges);
  return inlines;
}

InlinedCall Unit::call_of(const Die& inlined_copy) {
  return {function_name(inlined_copy),
          position(inlined_copy, DW_AT_call_file, DW_AT_call_line).text()};
}

std::vector<InlinedCall> Unit::inlined_at(ElfAddress address) {
  InlineTree& inlines = inline_tree(function_at(address));
  const size_t* const innermost = inlines.innermost.find(address);
  if (!innermost) return {};
  std::vector<InlinedCall> chain;
  for (std::optional index = *innermost; index; index = inlines.copies[*index].parent) {
    InlinedCopy& copy = inlines.copies[*index];
    if (!copy.call) copy.call = call_of(copy.die);
    chain.push_back(*copy.call);
  }
  return chain;
}

Die Unit::instance_at(ElfAddress address) {
  const Die function = function_at(address);
  const InlineTree& inlines = inline_tree(function);
  const size_t* const innermost = inlines.innermost.find(address);
  return innermost ? inlines.copies[*innermost].die : function;
}

}  // namespace ripwalk::symbols
