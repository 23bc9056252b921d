#include "output/text/remarks.h"

#include <algorithm>

#include "analysis/machine/variable_part.h"
#include "output/text/calls.h"
#include "output/text/names.h"
#include "output/text/step_values.h"
#include "x86/conditions.h"
#include "x86/locate.h"

namespace ripwalk::output {
namespace {

using analysis::ThreadState;
using analysis::VariablePart;
using Bytes = std::span<const uint8_t>;
using Form = RemarkPlan::Form;

constexpr size_t most_accesses = 3;
constexpr size_t name_width = 40;

class Remark {
 public:
  Remark(std::string& out, const RemarkPlan& plan, const Step& step, const ThreadState& before,
         const Comparison& comparison, const Terminal& terminal, ReturnPlaces& return_places)
      : out_(out),
        plan_(plan),
        step_(step),
        before_(before),
        comparison_(comparison),
        terminal_(terminal),
        return_places_(return_places) {}

  void write();
  void add_whole_registers();

 private:
  void start_item() {
    if (!out_.empty()) out_.append(2, ' ');
  }
  template <typename Append>
  void styled(Style style, const Append& append) {
    terminal_.open(out_, style);
    append();
    terminal_.close(out_);
  }
  void styled_text(Style style, std::string_view text) {
    styled(style, [&] { out_ += text; });
  }
  // "=new", or ": old → new".
  template <typename AppendValue>
  void add_change(Bytes old, Bytes now, const AppendValue& append_value);

  void add_register(const ShownRegister& shown, const Type* type = nullptr);
  void add_registers();
  void add_place(const Access& access, const VariablePart& variable);
  void add_memory_value(Bytes bytes, const VariablePart& variable);
  void add_reads();
  void add_writes();
  void add_set_flags();
  void add_reason();
  void add_destination(std::string_view lead, std::optional<uint64_t> destination);

  void general();
  void compare();
  void push();
  void ret();

  std::string& out_;
  const RemarkPlan& plan_;
  const Step& step_;
  const ThreadState& before_;
  const Comparison& comparison_;
  const Terminal& terminal_;
  ReturnPlaces& return_places_;
};

template <typename AppendValue>
void Remark::add_change(Bytes old, Bytes now, const AppendValue& append_value) {
  if (old.empty() || std::ranges::equal(old, now)) {
    out_ += '=';
  } else {
    out_ += ": ";
    append_value(old);
    out_ += " → ";
  }
  styled(Style::value, [&] { append_value(now); });
}

void Remark::add_register(const ShownRegister& shown, const Type* type) {
  const x86::RegisterPart& part = shown.part;
  const RegisterValue* const value = written_value(step_, part.reg);
  if (!value) return;
  start_item();
  out_ += part.name;
  const bool is_pointer = part.reg == Register::rsp || part.reg == Register::rbp;
  const bool restores_rbp = part.reg == Register::rbp && plan_.registers.size() == 2;
  const Radix radix = part.reg == Register::rsp || restores_rbp ? Radix::address : plan_.radix;
  const Viewpoint viewpoint{&before_, plan_.names_locals && !is_pointer ? step_.site : nullptr};
  add_change(shown.shows_old ? old_bytes(before_, part) : Bytes(), part_in(value->bytes(), part),
             [&](Bytes bytes) {
               if (type && type->size == bytes.size())
                 append_typed(out_, *type, bytes, viewpoint);
               else if (is_word(part.reg) && !bytes.empty())
                 append_number(out_, number_in(bytes), bytes.size(), radix, viewpoint);
               else if (bytes.size() == x87_size)
                 append_floating(out_, bytes);
               else
                 append_bytes(out_, bytes, plan_.lanes, viewpoint);
             });
}

void Remark::add_registers() {
  for (const ShownRegister& shown : plan_.registers) add_register(shown);
}

void Remark::add_whole_registers() {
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

void Remark::add_place(const Access& access, const VariablePart& variable) {
  if (variable)
    return styled(Style::variable, [&] {
      if (variable.name.size() <= name_width) return append_safe(out_, variable.name);
      out_ += brief_variable(variable.name, name_width);
    });
  out_ += '[';
  if (access.on_stack)
    append_stack_address(out_, access.address, before_);
  else
    append_hex(out_, access.address.value);
  out_ += ']';
}

void Remark::add_memory_value(Bytes bytes, const VariablePart& variable) {
  const Viewpoint viewpoint{&before_};
  if (variable.type && variable.type->kind != TypeKind::unknown)
    append_typed(out_, *variable.type, bytes, viewpoint);
  else if (plan_.memory_lanes.size == 0 && !bytes.empty() && bytes.size() <= 8 && !step_.detail)
    append_number(out_, number_in(bytes), bytes.size(), plan_.radix, viewpoint);
  else
    append_bytes(out_, bytes, plan_.memory_lanes, viewpoint);
}

// Those that aren't shown as the old value of a write.
void Remark::add_reads() {
  for (const Access& read :
       step_.reads().first(std::min<size_t>(step_.read_count, most_accesses))) {
    if (step_.write_count > 0 && step_.writes()[0].address == read.address) continue;
    const VariablePart variable = variable_of(read, before_, *step_.site);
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
void Remark::add_writes() {
  uint64_t total = 0;
  for (const Access& write : step_.writes()) {
    const bool continues = total > 0 && (&write - 1)->range().end == write.address;
    total += write.size;
    if (continues || &write - step_.writes().data() >= std::ptrdiff_t{most_accesses}) continue;
    const VariablePart variable = variable_of(write, before_, *step_.site);
    const bool updates = step_.read_count > 0 && step_.reads()[0].address == write.address;
    const bool shows_old = write.has_old && write.size <= 8 && (updates || !write.on_stack);
    start_item();
    add_place(write, variable);
    add_change(shows_old ? write.old_bytes() : Bytes(), write.has_value ? write.bytes() : Bytes(),
               [&](Bytes bytes) { add_memory_value(bytes, variable); });
  }
  if (total > 8) styled_text(Style::faint, " (" + counted(total, "byte") + ')');
}

void Remark::add_set_flags() {
  const uint64_t set = comparison_.rflags & plan_.flags_shown;
  if (!set) return;
  start_item();
  styled(Style::faint, [&] { x86::append_flags(out_, set, set); });
}

void Remark::add_reason() {
  const std::optional<uint64_t> rflags = before_.value_of(Register::rflags);
  if (!rflags || !plan_.flags_read) return;
  out_ += ": ";
  if (comparison_.rflags != *rflags ||
      !append_reason(out_, *plan_.condition, comparison_, {&before_}))
    x86::append_flags(out_, *rflags, plan_.flags_read);
}

void Remark::add_destination(std::string_view lead, std::optional<uint64_t> destination) {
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
  if (loads && plan_.registers.size() == 1) {
    const VariablePart variable = variable_of(step_.reads()[0], before_, *step_.site);
    add_register(plan_.registers[0], variable.type && variable.type->kind != TypeKind::unknown
                                         ? variable.type
                                         : nullptr);
    out_ += " from ";
    if (plan_.note.empty()) return add_place(step_.reads()[0], variable);
    out_ += plan_.note;
    return;
  }
  if (plan_.is_conditional_move) {
    add_registers();
    const auto rflags = before_.value_of(Register::rflags);
    if (!rflags) return;
    start_item();
    out_ += x86::holds(*plan_.condition, *rflags) ? "moved" : "not moved";
    return add_reason();
  }
  add_writes();
  add_registers();
  if (plan_.condition) add_reason();
  if (!loads && !(plan_.is_copy && step_.write_count > 0)) add_reads();
  if (plan_.writes_flags) add_set_flags();
}

void Remark::compare() {
  using Kind = Comparison::Kind;
  if (comparison_.kind == Kind::none) {
    add_reads();
    start_item();
  } else {
    const VariablePart variable = step_.read_count == 1
                                      ? variable_of(step_.reads()[0], before_, *step_.site)
                                      : VariablePart{};
    const auto add_side = [&](uint64_t value) {
      const Datum datum{value};
      if (comparison_.kind == Kind::floats)
        return append_floating(out_, datum.bytes(comparison_.size));
      if (comparison_.kind == Kind::bits) return append_hex(out_, value);
      if (variable.type)
        return append_typed(out_, *variable.type, datum.bytes(comparison_.size), {&before_});
      append_number(out_, value, comparison_.size, Radix::by_size, {&before_});
    };
    styled(Style::value, [&] { add_side(comparison_.left); });
    out_ += comparison_.kind == Kind::bits ? " & " : " vs ";
    styled(Style::value, [&] { add_side(comparison_.right); });
    out_ += ": ";
  }
  x86::append_flags(out_, comparison_.rflags, plan_.flags_shown);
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
  const Function* const function = step_.site->function;
  out_ += "returns ";
  const size_t start = out_.size();
  bool has_result = false;
  styled(Style::value, [&] { has_result = function && append_result(out_, *function, before_); });
  if (!has_result) out_.resize(start);
  add_destination(has_result ? " to " : "to ", first_value(step_.reads()));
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
    case Form::jump:
      add_destination("to ", plan_.operands.empty()
                                 ? first_value(step_.reads())
                                 : value_before(plan_.operands[0], step_, before_));
      [[fallthrough]];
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

void Remarks::write(std::string& out, const Step& step, const ThreadState& before) {
  const RemarkPlan& plan = plans_.get(*step.site, RemarkPlan::of);
  Comparison& comparison = comparisons_[before.number];
  if (plan.writes_flags) comparison = comparison_by(plan, step, before);
  out.clear();
  Remark remark(out, plan, step, before, comparison, terminal_, return_places_);
  remark.write();
  if (whole_ == WholeRegisters::shown) remark.add_whole_registers();
}

}  // namespace ripwalk::output
