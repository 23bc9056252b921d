#include "symbols/dwarf/lexical_blocks.h"

#include <algorithm>
#include <unordered_set>

#include "symbols/system_code.h"

namespace ripwalk::symbols {
namespace {

constexpr size_t max_locals = 16384;  // of a function

bool is_block(const Die& die) {
  return die.tag() == DW_TAG_lexical_block || die.tag() == DW_TAG_inlined_subroutine;
}

// A copy of a function may lack the entries of the locals that it has no place for.
std::vector<Die> variables_of(const Die& block) {
  std::vector<Die> found;
  std::unordered_set<const void*> origins;
  const auto add = [&](const auto& self, const Die& parent, int depth) -> void {
    for (const Die& die : parent.children()) {
      if (die.tag() == DW_TAG_GNU_formal_parameter_pack && depth == 0) self(self, die, depth + 1);
      if (die.tag() != DW_TAG_variable && die.tag() != DW_TAG_formal_parameter) continue;
      if (die.name().empty() || die.flag(DW_AT_declaration) || origins.contains(die.identity()))
        continue;
      origins.insert(die.reference(DW_AT_abstract_origin).identity());
      found.push_back(die);
    }
  };
  add(add, block, 0);
  add(add, block.reference(DW_AT_abstract_origin), 0);
  return found;
}

bool is_static(std::span<const LocationEntry> homes) {
  if (homes.size() != 1 || homes[0].range || homes[0].expression.empty()) return false;
  const uint8_t last = homes[0].expression.back().atom;
  return last == DW_OP_addr || last == DW_OP_addrx || last == DW_OP_GNU_addr_index ||
         last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address;
}

bool keeps_one_slot(std::span<const LocationEntry> homes) {
  return homes.size() == 1 && !homes[0].range && homes[0].expression.size() == 1 &&
         homes[0].expression[0].atom == DW_OP_fbreg;
}

class BlockReader {
 public:
  BlockReader(ElfRange code, Unit& unit, const LocationContext& context, TypeReader& types)
      : code_(code), unit_(unit), context_(context), types_(types) {}

  std::vector<LexicalBlock> read(const Die& function) && {
    visit(function, {{0, code_.size()}}, 0);
    if (!says_more_than_the_frame_) blocks_.clear();
    return std::move(blocks_);
  }

 private:
  std::optional<CodeSpan> span_of(ElfRange range) const {
    range = range.within(code_);
    if (range.empty()) return std::nullopt;
    return CodeSpan{range.start - code_.start, range.end - code_.start};
  }

  void visit(const Die& die, const std::vector<CodeSpan>& spans, int depth) {
    LexicalBlock block{spans};
    if (die.tag() == DW_TAG_inlined_subroutine) {
      block.inlined = unit_.call_of(die);
      block.is_system = is_from_system_header(die, unit_);
      says_more_than_the_frame_ = true;
    }
    for (const Die& variable : variables_of(die))
      if (++locals_ <= max_locals) add(variable, block);
    if (!block.locals.empty() || !block.inlined.function.empty())
      blocks_.push_back(std::move(block));

    for (const Die& inner : die.children()) {
      if (!is_block(inner) || depth == max_die_depth) continue;
      std::vector<CodeSpan> own;
      for (const ElfRange range : inner.ranges())
        if (const auto span = span_of(range)) own.push_back(*span);
      if (!own.empty()) visit(inner, own, depth + 1);
    }
  }

  void add(const Die& die, LexicalBlock& block) {
    const std::vector<LocationEntry> entries = locations(die, DW_AT_location);
    if (is_static(entries)) return;
    says_more_than_the_frame_ |= !keeps_one_slot(entries);

    Local local{std::string(die.name()), types_.read(die.type()),
                die.tag() == DW_TAG_formal_parameter};
    const auto add_home = [&](std::optional<CodeSpan> span, std::vector<Storage> pieces) {
      if (span && !pieces.empty()) local.homes.push_back({*span, std::move(pieces)});
    };
    for (const LocationEntry& entry : entries)
      add_home(span_of(entry.range.value_or(code_)), storage_of(entry, local.type.size, context_));
    if (entries.empty()) add_home(span_of(code_), storage_of_constant(die, local.type.size));
    block.locals.push_back(std::move(local));
  }

  ElfRange code_;
  Unit& unit_;
  const LocationContext& context_;
  TypeReader& types_;
  std::vector<LexicalBlock> blocks_;
  size_t locals_ = 0;
  bool says_more_than_the_frame_ = false;
};

}  // namespace

std::vector<LexicalBlock> read_lexical_blocks(const Die& function, ElfRange code, Unit& unit,
                                              const LocationContext& context, TypeReader& types) {
  return BlockReader(code, unit, context, types).read(function);
}

bool is_from_system_header(const Die& function, Unit& unit) {
  const SourcePath* const file = unit.definition_of(function).file;
  return file && is_system_header(file->full);
}

bool inlines_only_system_code(const Die& function, Unit& unit, int depth) {
  return std::ranges::all_of(function.children(), [&](const Die& inner) {
    if (!is_block(inner) || depth == max_die_depth) return true;
    // gcc says nothing of where a lambda's call operator is defined.
    return (inner.tag() == DW_TAG_lexical_block || is_from_system_header(inner, unit)) &&
           inlines_only_system_code(inner, unit, depth + 1);
  });
}

}  // namespace ripwalk::symbols
