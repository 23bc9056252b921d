#include "analysis/values/step_namer.h"

#include <algorithm>
#include <ranges>

#include "analysis/words.h"
#include "x86/decoded_site.h"

namespace ripwalk::analysis {
namespace {

using x86::Operand;

bool is_pointer(const VariablePart* variable) {
  return variable && variable->type && !variable->type->pointee.empty();
}

// A chain that an unrolled loop has made is of no use to a reader.
bool is_usable_pointer(const VariablePart& variable) {
  constexpr size_t longest_name = 60;
  return is_pointer(&variable) && variable.name.size() <= longest_name;
}

// "n->next", "*p", "a[3].x", for what lies `offset` bytes from where a pointer points.
VariablePart reached(const std::string& pointer, const Type& pointer_type, const Type& pointee,
                     int64_t offset, uint64_t size, bool has_index, const Site& site) {
  constexpr int64_t most_before = 64, most_after = int64_t{1} << 31;
  const auto stride = static_cast<int64_t>(std::min<uint64_t>(pointee.size, most_after));
  const int64_t index = offset / stride - (offset % stride < 0);
  const bool is_structure = pointee.kind == TypeKind::structure;
  // A fixed distance past a structure is a derived class's member rather than an array's.
  if (index < -most_before || index > most_after || (index != 0 && is_structure && !has_index))
    return {};

  const uint64_t within = offset - index * stride;
  VariablePart part = part_of("", pointee, within, size, &site);
  if (is_structure && !part.type && !part.name.starts_with('.')) {
    // Several members at once, as a vector instruction takes them.
    part = {part_of("", pointee, within, 1).name + "…"};
  }
  const bool is_reference = pointer_type.name.ends_with('&');
  const std::string base = pointer.starts_with('*') ? '(' + pointer + ')' : pointer;
  if (index != 0 || (has_index && !is_reference && !is_structure))
    part.name = base + '[' + std::to_string(index) + ']' + part.name;
  else if (is_reference)
    part.name = base + part.name;
  else if (part.name.starts_with('.'))
    part.name.replace(0, 1, base + "->");
  else
    part.name = part.name.empty() ? '*' + pointer : "(*" + pointer + ')' + part.name;
  if (!part.type && !part.element && pointee.kind < TypeKind::array) part.element = &pointee;
  return part;
}

}  // namespace

std::vector<RegisterVariable> register_variables(const Function& function, Address rip) {
  const uint64_t offset = rip - function.range.start;
  std::vector<RegisterVariable> own;
  std::vector<RegisterVariable> system;
  bool is_system = function.is_system;
  for (const LexicalBlock& block : function.blocks) {
    if (!block.contains(offset)) continue;
    if (!block.inlined.function.empty()) is_system = block.is_system;
    for (const Local& local : block.locals)
      for (const Local::Home& home : local.homes) {
        if (!home.span.contains(offset)) continue;
        for (uint64_t at = 0; const Storage& piece : home.pieces) {
          if (piece.kind == Storage::Kind::reg)
            (is_system ? system : own)
                .push_back({piece.reg, part_of(local.name, local.type, at, piece.size), is_system});
          at += piece.size;
        }
      }
  }
  system.insert(system.end(), own.begin(), own.end());
  std::ranges::reverse(system);
  return system;
}

StepNamer::SiteFacts StepNamer::facts_of(const Site& site) {
  const x86::DecodedSite decoded(site);
  const x86::Instruction& instruction = decoded.instruction;
  const x86::Semantics& semantics = decoded.semantics;
  SiteFacts facts{.is_copy = semantics.is_copy,
                  .before = register_variables(*site.function, site.rip)};
  if (site.flow == Flow::next) facts.after = register_variables(*site.function, site.next_rip());
  std::erase_if(facts.after, [&](const RegisterVariable& one) {
    return std::ranges::count(decoded.instruction.written, one.reg) == 0;
  });
  for (const RegisterVariable& one : facts.before) facts.named_before.set(index_of(one.reg));
  for (const RegisterVariable& one : facts.after) facts.named_after.set(index_of(one.reg));
  for (const Register reg : instruction.written)
    if (is_general(reg)) facts.written |= 1 << index_of(reg);

  const auto is_word_register = [&](const Operand& operand) {
    return operand.kind == Operand::Kind::reg && is_general(operand.part.reg) &&
           operand.size == word_size(site.architecture);
  };
  const auto add_pointers = [&](auto base, auto index, uint8_t scale) {
    if (base && is_general(*base)) facts.pointers[0] = base;
    if (index && scale == 1 && is_general(*index)) facts.pointers[1] = index;
    facts.has_index = index.has_value();
  };
  const std::vector<Operand>& operands = semantics.operands;
  const bool has_result = operands.size() == 2 && is_word_register(operands[0]);

  if (instruction.memory.size() == 1 && !instruction.memory[0].implicit_stack) {
    const x86::MemoryOperand& memory = instruction.memory[0];
    add_pointers(memory.base, memory.index, memory.scale);
    if (facts.is_copy && has_result) facts.result = operands[0].part.reg;
    if (facts.is_copy && operands.size() == 2 && is_word_register(operands[1]))
      facts.stored = operands[1].part.reg;
  } else if (has_result && is_any(instruction.mnemonic, {"mov", "add", "sub", "lea"})) {
    facts.result = operands[0].part.reg;
    const auto reg_of = [](auto part) { return part ? std::optional(part->reg) : std::nullopt; };
    if (instruction.mnemonic == "lea") {
      add_pointers(reg_of(operands[1].base), reg_of(operands[1].index), operands[1].scale);
    } else if (facts.is_copy) {
      if (is_word_register(operands[1])) facts.pointers[0] = operands[1].part.reg;
    } else if (instruction.mnemonic != "mov") {
      facts.pointers[0] = operands[0].part.reg;
      facts.has_index = is_word_register(operands[1]);
      if (facts.has_index && instruction.mnemonic == "add")
        facts.pointers[1] = operands[1].part.reg;
    }
  }
  for (size_t i = 0; i < facts.pointers.size(); ++i)
    if (facts.pointers[i] && is_pointer(find(facts.before, *facts.pointers[i])))
      facts.pointer_variables[i] = find(facts.before, *facts.pointers[i]);
  return facts;
}

StepNamer::Pointer StepNamer::source_pointer(const ThreadState& before) const {
  for (size_t i = 0; i < facts_->pointers.size(); ++i) {
    const std::optional<Register> reg = facts_->pointers[i];
    if (!reg) continue;
    if (const VariablePart* const held = facts_->pointer_variables[i];
        held && before.value_of(*reg))
      return {held, 0, {*before.value_of(*reg)}};
    if (known_ >> index_of(*reg) & 1) return pointers_[index_of(*reg)];
  }
  return {};
}

// An optimised loop walks an array with a register that is no variable.
StepNamer::Pointer StepNamer::pointer_into_block(Address address, const ThreadState& before,
                                                 const LiveHeap& heap) const {
  const RegisterVariable* nearest = nullptr;
  Address start;
  for (const RegisterVariable& one : facts_->before) {
    if (!is_general(one.reg) || !is_pointer(&one.part)) continue;
    if (const Address value{before.registers.values[one.reg]}; start < value && value <= address)
      std::tie(nearest, start) = std::pair(&one, value);
  }
  const HeapBlock* const block = nearest ? heap.find(address) : nullptr;
  return block && block->range.start == start ? Pointer{&nearest->part, 0, start, true} : Pointer{};
}

void StepNamer::name(const Access& access, const Step& step, const ThreadState& before,
                     const LiveHeap* heap, KeptName& into) {
  Pointer pointer;
  if (!access.var && !access.on_stack && facts_ != &undescribed_) {
    pointer = source_pointer(before);
    if (!pointer.variable && heap) pointer = pointer_into_block(access.address, before, *heap);
  }
  if (!pointer.variable) {
    if (!access.var && !into.access.variable && !into.access.pointee) return;
    if (access.var && into.var == access.var && into.range == access.range()) return;
    std::tie(into.var, into.range) = std::pair(access.var, access.range());
    VariablePart variable = variable_of(access, before, *step.site);
    into.version +=
        variable.type != into.access.variable.type || variable.name != into.access.variable.name;
    into.access = {std::move(variable)};
    into.through = {};
    into.is_pointer = is_usable_pointer(into.access.variable);
    return;
  }

  pointer.value = {access.address - pointer.value};
  pointer.has_index |= facts_->has_index;
  if (std::exchange(into.through, pointer) == pointer) return;
  ++into.version;
  into.var = nullptr;
  const Type& type = *pointer.variable->type;
  into.access = {.pointee = before.process->types->pointee_of(type)};
  if (into.access.pointee)
    into.access.variable = reached(pointer.variable->name, type, *into.access.pointee,
                                   static_cast<int64_t>(pointer.value.value), access.size,
                                   pointer.has_index, *step.site);
  into.is_pointer = is_usable_pointer(into.access.variable);
}

void StepNamer::remember(Register reg, const KeptName& name, const Access& access) {
  if (!name.is_pointer || !access.has_value) return;
  pointers_[index_of(reg)] = {&name.access.variable, name.version, {access.value.word}};
  known_ |= 1 << index_of(reg);
}

void StepNamer::follow_pointers(const Step& step, const ThreadState& before) {
  const SiteFacts& facts = *facts_;
  Pointer passed_on = facts.result && step.read_count == 0 ? source_pointer(before) : Pointer{};
  known_ &= ~facts.written;
  if (passed_on.variable) {
    passed_on.has_index |= facts.has_index;
    pointers_[index_of(*facts.result)] = passed_on;
    known_ |= 1 << index_of(*facts.result);
  } else if (facts.result && step.read_count == 1) {
    remember(*facts.result, facts.read, step.reads()[0]);
  } else if (step.write_count > 0 && facts.write.is_pointer) {
    known_ = 0;
    if (facts.stored) remember(*facts.stored, facts.write, step.writes()[0]);
  }
}

void StepNamer::follow(const Step& step, const ThreadState& before, const LiveHeap* heap) {
  const Site& site = *step.site;
  const bool is_described = site.function && !site.function->src.empty();
  facts_ = is_described ? &sites_.get(site, facts_of) : &undescribed_;
  if (step.read_count > 0) name(step.reads()[0], step, before, heap, facts_->read);
  if (step.write_count > 0) name(step.writes()[0], step, before, heap, facts_->write);
  if (!is_described || site.flow != Flow::next)
    forget();
  else if (facts_->result || step.write_count > 0)
    follow_pointers(step, before);
  else
    known_ &= ~facts_->written;
}

}  // namespace ripwalk::analysis
