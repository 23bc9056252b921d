#include "output/text/remarks.h"

#include "analysis/machine/variable_part.h"
#include "output/text/calls.h"
#include "output/text/name_width.h"
#include "output/text/names.h"
#include "output/text/remark_items.h"
#include "output/text/step_values.h"
#include "x86/conditions.h"
#include "x86/locate.h"

namespace ripwalk::output {
namespace {

using analysis::ThreadState;
using analysis::VariablePart;
using Form = RemarkPlan::Form;

// Chooses a step's items, and the words between them, by the form of its instruction.
class Remark : public RemarkItems {
 public:
  Remark(const RemarkItems& items, ReturnPlaces& return_places)
      : RemarkItems(items), return_places_(return_places) {}

  void write();

 private:
  std::optional<uint64_t> destination() const;
  void add_destination(std::string_view lead);

  void general();
  void load();
  void conditional_move();
  void add_operand_name(size_t index);
  void compare();
  void push();
  void ret();

  ReturnPlaces& return_places_;
};

std::optional<uint64_t> Remark::destination() const {
  if (!plan_.operands.empty()) return value_before(plan_.operands[0], step_, before_);
  if (step_.read_count == 0 || !step_.reads()[0].has_value) return std::nullopt;
  return x86::truncate(number_in(step_.reads()[0].bytes()), plan_.destination_size);
}

void Remark::add_destination(std::string_view lead) {
  const std::optional<uint64_t> destination = this->destination();
  if (!destination) return;
  out_ += lead;
  // A caller's site knows its name, even where its function was never traced.
  const auto calls = before_.calls.activations();
  const Site* const call = calls.empty() ? nullptr : calls.back().call;
  if (call && call->next_rip().value == *destination && !call->loc.empty())
    out_ += return_places_.after(*call, *before_.process->image);
  else
    append_address(out_, {*destination}, {&before_});
}

void Remark::general() {
  if (step_.detail && step_.detail->rep)
    out_ += counted(*step_.detail->rep, "time") + (step_.detail->partial ? " so far" : "");
  const bool loads =
      plan_.is_copy && step_.read_count == 1 && step_.write_count == 0 && !plan_.registers.empty();
  if (loads && plan_.registers.size() == 1) return load();
  if (plan_.is_conditional_move) return conditional_move();
  add_writes();
  add_registers();
  if (plan_.condition) add_reason();
  if (!loads && !(plan_.is_copy && step_.write_count > 0)) add_reads();
  if (plan_.flags_written) add_set_flags();
}

void Remark::load() {
  const VariablePart& variable = variable_of(step_.reads()[0]);
  add_register(plan_.registers[0], variable);
  out_ += " from ";
  if (plan_.note.empty()) return add_place(step_.reads()[0], variable);
  out_ += plan_.note;
}

void Remark::conditional_move() {
  add_registers();
  const auto rflags = before_.value_of(Register::rflags);
  if (!rflags) return;
  start_item();
  out_ += x86::holds(*plan_.condition, *rflags) ? "moved" : "not moved";
  add_reason();
}

// The assembly doesn't tell which variable a register holds, or what a pointer leads to.
void Remark::add_operand_name(size_t index) {
  if (index >= plan_.operands.size()) return;
  const x86::Operand& operand = plan_.operands[index];
  const VariablePart* variable = nullptr;
  if (operand.kind == x86::Operand::Kind::reg) variable = names_.held_before(operand.part.reg);
  if (operand.kind == x86::Operand::Kind::memory && step_.read_count > 0 &&
      names_.first_read().pointee)
    variable = &names_.first_read().variable;
  if (!variable || !*variable) return;
  add_variable(*variable);
  out_ += '=';
}

void Remark::compare() {
  using Kind = Comparison::Kind;
  if (comparison_.kind == Kind::none) {
    add_reads();
    start_item();
  } else {
    static const VariablePart nameless;
    const VariablePart& variable = step_.read_count == 1 ? variable_of(step_.reads()[0]) : nameless;
    const auto add_side = [&](uint64_t value) {
      const Datum datum{value};
      if (comparison_.kind == Kind::floats)
        return append_floating(out_, datum.bytes(comparison_.size));
      if (comparison_.kind == Kind::bits) return append_hex(out_, value);
      if (variable.type)
        return append_typed(out_, *variable.type, datum.bytes(comparison_.size), {&before_});
      append_number(out_, value, comparison_.size, Radix::by_size, {&before_});
    };
    add_operand_name(0);
    styled(Style::value, [&] { add_side(comparison_.left); });
    out_ += comparison_.kind == Kind::bits ? " & " : " vs ";
    add_operand_name(1);
    styled(Style::value, [&] { add_side(comparison_.right); });
    out_ += ": ";
  }
  append_flags(out_, comparison_.rflags, plan_.flags_shown);
}

void Remark::push() {
  add_registers();
  if (step_.write_count == 0 || !step_.writes()[0].has_value) return;
  const Access& slot = step_.writes()[0];
  start_item();
  out_ += plan_.stack_slot;
  out_ += '=';
  styled(Style::value, [&] {
    if (plan_.form != Form::call) return add_memory_value(slot.bytes(), {});
    // A short address says as much as a name, and can be checked against the instruction's bytes.
    const Site& site = *step_.site;
    if (site.next_rip().value <= UINT32_MAX || site.loc.empty())
      return append_hex(out_, site.next_rip().value);
    out_ += return_places_.after(site, *before_.process->image);
  });
  if (plan_.note.empty()) return;
  out_ += ' ';
  styled_text(Style::faint, plan_.note);
}

void Remark::ret() {
  if (!before_.returns_by(step_)) {
    add_destination("jumps to ");
    return add_registers();
  }
  const Function* const function = step_.site->function;
  out_ += "returns ";
  const size_t start = out_.size();
  bool has_result = false;
  styled(Style::value, [&] { has_result = function && append_result(out_, *function, before_); });
  if (!has_result) out_.resize(start);
  add_destination(has_result ? " to " : "to ");
  // Without debug information, this is the best guess at a result.
  if (const auto rax = before_.value_of(Register::rax);
      rax && (!function || function->result.kind == TypeKind::unknown)) {
    const uint32_t word = word_size(step_.site->architecture);
    out_ += word == 8 ? "  rax=" : "  eax=";
    append_number(out_, *rax, word, Radix::by_size, {&before_});
  }
  add_registers();
}

void Remark::write() {
  switch (plan_.form) {
    case Form::general: return general();
    case Form::compare: return compare();
    case Form::ret: return ret();
    case Form::call:
    case Form::jump: add_destination("to "); [[fallthrough]];
    case Form::push: return push();
    case Form::branch:
      styled_text(step_.taken ? Style::good : Style::notice, step_.taken ? "taken" : "not taken");
      add_reason();
      return add_registers();
    case Form::system_call:
      if (step_.syscall())
        out_ += call_text(with_buffers(*step_.syscall(), step_.accesses()), terminal_,
                          {&before_, step_.site});
  }
}

}  // namespace

const std::string& ReturnPlaces::after(const Site& call, const analysis::Image& image) {
  const auto [entry, added] = texts_.try_emplace(&call);
  if (added)
    entry->second = call.function ? brief_offset(*call.function, call.next_rip())
                                  : brief_loc(image.caller_frame(call).loc, name_width);
  return entry->second;
}

void Remarks::write(std::string& out, const RemarkPlan& plan, const Step& step,
                    const ThreadState& before, const analysis::LiveHeap& heap) {
  if (std::exchange(thread_, before.number) != before.number) {
    names_.forget();
    comparison_ = &comparisons_[before.number];
  }
  names_.follow(step, before, &heap);
  Comparison& comparison = *comparison_;
  if (plan.flags_written) comparison = comparison_by(plan, step, before);
  out.clear();
  Remark remark({out, plan, step, before, comparison, names_, terminal_}, return_places_);
  remark.write();
  if ((step.read_count > 0 && names_.first_read().pointee) ||
      (step.write_count > 0 && names_.first_write().pointee))
    remark.add_heap_warning(heap);
  if (whole_ == WholeRegisters::shown) remark.add_whole_registers();
}

}  // namespace ripwalk::output
