#include "output/text/remark_items.h"

#include <algorithm>

#include "output/text/name_width.h"
#include "output/text/names.h"
#include "output/text/step_values.h"

namespace ripwalk::output {
namespace {

using analysis::VariablePart;
using Bytes = std::span<const uint8_t>;

constexpr size_t most_accesses = 3;

const Type* known_type(const VariablePart& variable) {
  return variable.type && variable.type->kind != TypeKind::unknown ? variable.type : nullptr;
}

// Where the instruction doesn't say what a vector's elements are, an array of numbers does.
Lanes lanes_in(const VariablePart& variable, Lanes lanes) {
  const Type* const element = variable.element;
  if (lanes.size != 0 || !element || (element->size != 4 && element->size != 8) ||
      element->kind == TypeKind::unknown || element->kind >= TypeKind::array)
    return lanes;
  return {static_cast<uint8_t>(element->size), element->kind == TypeKind::floating};
}

}  // namespace

template <typename AppendValue>
void RemarkItems::add_change(Bytes old, Bytes now, const AppendValue& append_value) {
  if (old.empty() || std::ranges::equal(old, now)) {
    out_ += '=';
  } else {
    out_ += ": ";
    append_value(old);
    out_ += " → ";
  }
  styled(Style::value, [&] { append_value(now); });
}

const VariablePart& RemarkItems::variable_of(const Access& access) {
  if (step_.write_count > 0 && &access == step_.writes().data())
    return names_.first_write().variable;
  if (&access == step_.reads().data()) return names_.first_read().variable;
  static thread_local VariablePart other;
  return other = analysis::variable_of(access, before_, *step_.site);
}

void RemarkItems::add_variable(const VariablePart& variable) {
  styled(Style::variable, [&] { append_brief_variable(out_, variable.name, name_width); });
}

void RemarkItems::add_register(const ShownRegister& shown, const VariablePart& source) {
  const x86::RegisterPart& part = shown.part;
  const VariablePart* const held = names_.held_after(part.reg);
  const Type* const type = known_type(held && !source.type ? *held : source);
  const RegisterValue* const value = written_value(step_, part.reg);
  if (!value) return;
  start_item();
  out_ += part.name;
  if (held) {
    out_ += " (";
    add_variable(*held);
    out_ += ')';
  }
  const bool is_pointer = part.reg == Register::rsp || part.reg == Register::rbp;
  const bool restores_rbp = part.reg == Register::rbp && plan_.registers.size() == 2;
  const Radix radix = part.reg == Register::rsp || restores_rbp ? Radix::address : plan_.radix;
  const NamingContext viewpoint{&before_, plan_.names_locals && !is_pointer ? step_.site : nullptr};
  add_change(shown.shows_old ? old_bytes(before_, part) : Bytes(), part_in(value->bytes(), part),
             [&](Bytes bytes) {
               const bool is_typed = type && type->size == bytes.size();
               if (is_typed && type->kind == TypeKind::floating && is_word(part.reg))
                 append_floating_bits(out_, bytes);
               else if (is_typed)
                 append_typed(out_, *type, bytes, viewpoint);
               else
                 append_register(out_, part.reg, bytes, radix, lanes_in(source, plan_.lanes),
                                 viewpoint);
             });
}

void RemarkItems::add_registers() {
  for (const ShownRegister& shown : plan_.registers) add_register(shown, {});
}

void RemarkItems::add_whole_registers() {
  const uint32_t word = word_size(step_.site->architecture);
  for (const auto& [part, shows_old] : plan_.registers) {
    if (!is_general(part.reg) || part.size >= word) continue;
    const RegisterValue* const value = written_value(step_, part.reg);
    const std::optional<uint64_t> old = before_.value_of(part.reg);
    if (!value || !old || ((*old | value->value.word) >> 8 * part.size) == 0) continue;
    start_item();
    out_ += x86::general_part(part.reg, word).name;
    add_change(Datum{*old}.bytes(8), value->bytes(),
               [&](Bytes bytes) { append_hex(out_, number_in(bytes)); });
  }
}

void RemarkItems::add_place(const Access& access, const VariablePart& variable) {
  if (variable) return add_variable(variable);
  out_ += '[';
  if (access.on_stack)
    append_stack_address(out_, access.address, before_);
  else
    append_hex(out_, access.address.value);
  out_ += ']';
}

void RemarkItems::add_memory_value(Bytes bytes, const VariablePart& variable) {
  const NamingContext viewpoint{&before_};
  if (known_type(variable))
    append_typed(out_, *variable.type, bytes, viewpoint);
  else if (plan_.memory_lanes.size == 0 && !bytes.empty() && bytes.size() <= 8 && !step_.detail)
    append_number(out_, number_in(bytes), bytes.size(), plan_.radix, viewpoint);
  else
    append_bytes(out_, bytes, lanes_in(variable, plan_.memory_lanes), viewpoint);
}

// Those that aren't shown as the old value of a write.
void RemarkItems::add_reads() {
  for (const Access& read :
       step_.reads().first(std::min<size_t>(step_.read_count, most_accesses))) {
    if (step_.write_count > 0 && step_.writes()[0].address == read.address) continue;
    const VariablePart& variable = variable_of(read);
    start_item();
    if (plan_.note.empty())
      add_place(read, variable);
    else
      out_ += plan_.note;
    out_ += " is ";
    add_memory_value(read.has_value ? read.bytes() : Bytes(), variable);
  }
}

// What a fresh stack slot held is left over from other calls, and would only mislead.
void RemarkItems::add_writes() {
  uint64_t total = 0;
  for (const Access& write : step_.writes()) {
    const bool continues = total > 0 && (&write - 1)->range().end == write.address;
    total += write.size;
    if (continues || &write - step_.writes().data() >= std::ptrdiff_t{most_accesses}) continue;
    const VariablePart& variable = variable_of(write);
    const bool updates = step_.read_count > 0 && step_.reads()[0].address == write.address;
    const bool shows_old = write.has_old && write.size <= 8 && (updates || !write.on_stack);
    start_item();
    add_place(write, variable);
    add_change(shows_old ? write.old_bytes() : Bytes(), write.has_value ? write.bytes() : Bytes(),
               [&](Bytes bytes) { add_memory_value(bytes, variable); });
  }
  if (total > 8) styled_text(Style::faint, " (" + counted(total, "byte") + ')');
}

// A library reads past the ends of strings, and its allocator writes between the blocks.
void RemarkItems::add_heap_warning(const analysis::LiveHeap& heap) {
  const bool writes = step_.write_count > 0;
  if (before_.allocation) return;
  const Access& access = writes ? step_.writes()[0] : step_.reads()[0];
  const analysis::HeapBlock* const holder = heap.find(access.address);
  if (holder && !holder->freed && (access.range().end <= holder->range.end || access.size > 8))
    return;
  if (step_.site->function->is_system || !before_.process->may_be_heap(access.address)) return;

  const std::optional<analysis::HeapBlock> block = heap.block_near(access.address);
  if (!block || (block->freed && !holder)) return;
  start_item();
  styled_text(Style::bad, block->freed ? "in a freed block" : "past the end of its block");
}

void RemarkItems::add_set_flags() {
  const uint64_t set = comparison_.rflags & plan_.flags_shown;
  if (!set) return;
  start_item();
  styled(Style::faint, [&] { append_flags(out_, set, set); });
}

void RemarkItems::add_reason() {
  const std::optional<uint64_t> rflags = before_.value_of(Register::rflags);
  if (!rflags || !plan_.flags_read) return;
  out_ += ": ";
  if (comparison_.rflags != *rflags ||
      !append_reason(out_, *plan_.condition, comparison_, {&before_}))
    append_flags(out_, *rflags, plan_.flags_read);
}

}  // namespace ripwalk::output
