#include "symbols/dwarf/frame_variables.h"

#include <map>

namespace ripwalk::symbols {
namespace {

constexpr size_t max_variables = 4096;

using Slot = FrameSlot;

std::optional<Slot> slot_at(std::optional<Register> reg, int64_t offset) {
  if (reg == Register::rbp) return Slot{FrameBase::rbp, offset};
  if (reg == Register::rsp) return Slot{FrameBase::rsp, offset};
  return std::nullopt;
}

bool overlap(const Variable& a, const Variable& b) {
  const uint64_t distance = static_cast<uint64_t>(b.offset) - a.offset;
  return a.base == b.base && (distance < a.type.size || -distance < b.type.size) &&
         a.live_from < b.live_to && b.live_from < a.live_to;
}

bool covers(const Variable& a, const Variable& b) {
  return a.base == b.base && a.offset == b.offset && a.type.size == b.type.size &&
         a.live_from <= b.live_from && b.live_to <= a.live_to;
}

class FrameReader {
 public:
  FrameReader(const Die& function, ElfRange code, const CallFrameInfo& frames, TypeReader& types)
      : code_(code), frames_(frames), types_(types) {
    const std::vector<LocationEntry> bases = locations(function, DW_AT_frame_base);
    if (bases.size() == 1 && bases[0].expression.size() == 1)
      frame_base_ = base_slot(bases[0].expression[0]);
    visit(function, {code}, 0);
  }

  FrameLayout take() { return {std::move(variables_), frame_base_}; }

 private:
  void visit(const Die& scope, const std::vector<ElfRange>& ranges, int depth) {
    if (depth == max_die_depth) return;
    for (const Die& die : scope.children()) {
      const int tag = die.tag();
      if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) {
        add(die, ranges, tag == DW_TAG_variable ? depth : 0);
      } else if (tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine ||
                 tag == DW_TAG_GNU_formal_parameter_pack) {
        const std::vector<ElfRange> own = die.ranges();
        visit(die, own.empty() ? ranges : own, depth + 1);
      }
    }
  }

  void add(const Die& die, const std::vector<ElfRange>& scope, int rank) {
    if (!die.has_own(DW_AT_location) || die.name().empty()) return;
    for (const LocationEntry& location : locations(die, DW_AT_location)) {
      const auto slot = location.expression.size() == 1 ? slot_of(location) : std::nullopt;
      if (!slot) continue;
      Type type = types_.read(die.type());
      // A class that is only declared here has no size, but its first byte can still be named.
      type.size = std::max<uint64_t>(type.size, 1);
      for (const ElfRange range : location.range ? std::vector{*location.range} : scope) {
        const ElfRange live = range.within(code_);
        if (!live.empty())
          keep({std::string(die.name()), type, slot->base, slot->offset, live.start - code_.start,
                live.end - code_.start},
               rank);
      }
    }
  }

  // Of the variables that are live in one slot, the first gives the name. An optimiser lends a
  // variable's slot to the locals of inner blocks, so those rank higher and go before it. An
  // inlined function's parameter doesn't: it is often just another name for its caller's variable.
  void keep(Variable variable, int rank) {
    if (variables_.size() == max_variables) return;
    size_t place = 0;
    for (; place < variables_.size(); ++place) {
      if (ranks_[place] < rank && overlap(variables_[place], variable)) break;
      if (covers(variables_[place], variable)) return;
    }
    variables_.insert(variables_.begin() + static_cast<ptrdiff_t>(place), std::move(variable));
    ranks_.insert(ranks_.begin() + static_cast<ptrdiff_t>(place), rank);
  }

  std::optional<Slot> register_slot(uint64_t number, int64_t offset) const {
    return slot_at(dwarf_register(number, frames_.architecture()), offset);
  }

  std::optional<Slot> offset_slot(const Dwarf_Op& operation) const {
    if (operation.atom < DW_OP_breg0 || operation.atom > DW_OP_breg31) return std::nullopt;
    return register_slot(operation.atom - DW_OP_breg0, operation.number);
  }

  // gcc's frame base is the CFA; clang's is rbp or rsp as the prologue leaves it.
  std::optional<Slot> base_slot(const Dwarf_Op& operation) {
    if (operation.atom == DW_OP_call_frame_cfa) return Slot{};
    const auto slot = operation.atom >= DW_OP_reg0 && operation.atom <= DW_OP_reg31
                          ? register_slot(operation.atom - DW_OP_reg0, 0)
                          : offset_slot(operation);
    return slot ? std::optional(from_cfa(*slot, body_cfa())) : std::nullopt;
  }

  std::optional<Slot> slot_of(const LocationEntry& location) {
    const Dwarf_Op& operation = location.expression[0];
    if (operation.atom == DW_OP_fbreg && frame_base_)
      return Slot{frame_base_->base, static_cast<int64_t>(frame_base_->offset + operation.number)};
    const auto slot = offset_slot(operation);
    if (!slot) return std::nullopt;
    const auto cfa = location.range ? cfa_in(frames_.row_at(location.range->start)) : body_cfa();
    // Without a frame pointer, rbp may just hold a pointer to the variable.
    if (slot->base == FrameBase::rbp && cfa && cfa->base != FrameBase::rbp) return std::nullopt;
    return from_cfa(*slot, cfa);
  }

  // Unlike rbp and rsp, the CFA stays put throughout a call.
  static Slot from_cfa(Slot slot, std::optional<Slot> cfa) {
    if (!cfa || cfa->base != slot.base) return slot;
    return {FrameBase::cfa, static_cast<int64_t>(static_cast<uint64_t>(slot.offset) - cfa->offset)};
  }

  static std::optional<Slot> cfa_in(const std::optional<CallFrameInfo::Row>& row) {
    if (!row || !row->rule || row->rule->cfa.load) return std::nullopt;
    return slot_at(row->rule->cfa.base, row->rule->cfa.offset);
  }

  // The CFA's place once the frame is set up: the one that holds for the most bytes of code.
  std::optional<Slot> body_cfa() {
    if (cfa_spans_.empty()) {
      for (ElfAddress at = code_.start; at < code_.end;) {
        const auto row = frames_.row_at(at);
        if (!row || row->end <= at) break;
        cfa_spans_[cfa_in(row)] += row->end - at;
        at = row->end;
      }
      const Slot on_entry{FrameBase::rsp, word_size(frames_.architecture())};
      if (cfa_spans_.size() > 1) cfa_spans_.erase(on_entry);
      cfa_spans_.try_emplace(std::nullopt, 0);
    }
    return std::ranges::max_element(cfa_spans_, {}, [](const auto& span) { return span.second; })
        ->first;
  }

  ElfRange code_;
  const CallFrameInfo& frames_;
  TypeReader& types_;
  std::map<std::optional<Slot>, uint64_t> cfa_spans_;
  std::optional<Slot> frame_base_;
  std::vector<Variable> variables_;
  std::vector<int> ranks_;  // one for each variable
};

}  // namespace

FrameLayout read_frame_layout(const Die& function, ElfRange code, const CallFrameInfo& frames,
                              TypeReader& types) {
  return FrameReader(function, code, frames, types).take();
}

}  // namespace ripwalk::symbols
