#include "output/text/calls.h"

#include <algorithm>

#include "abi/call_traits.h"
#include "analysis/machine/variable_part.h"
#include "analysis/values/frame_view.h"
#include "output/text/name_width.h"
#include "output/text/names.h"
#include "output/text/value_text.h"
#include "x86/bits.h"

namespace ripwalk::output {
namespace {

using analysis::ThreadState;

// A callee's own variables don't exist yet, but a pointer may lead to its caller's.
const Site nowhere;

std::span<const uint8_t> known_bytes(const ThreadState& thread, Register reg) {
  return thread.registers.present[index_of(reg)] ? thread.registers.values.bytes(reg)
                                                 : std::span<const uint8_t>();
}

void append_pieces(std::string& out, const Type& type, std::span<const Storage> pieces,
                   NamingContext viewpoint) {
  const MemoryReader& memory = viewpoint.thread->process->memory;
  const analysis::FrameView frame(*viewpoint.thread, nowhere, memory);
  out += value_text(frame.value_of("", type, pieces), memory, viewpoint);
}

// "  buf="hello"", for the first variables of the program's that it has given values.
std::string written_text(const Folded& folded, const Terminal& terminal,
                         const ThreadState& thread) {
  constexpr size_t most_variables = 2;
  std::string text;
  size_t count = 0;
  folded.for_each_write([&](AddressRange range, std::span<const uint8_t> known) {
    if (known.empty() || count == most_variables) return;
    const analysis::VariablePart variable = analysis::variable_at(range.start, 0, thread, &nowhere);
    // The members of a library's class, whose names are reserved, tell a reader nothing.
    if (!variable.type || variable.type->kind == TypeKind::structure ||
        variable.type->kind == TypeKind::unknown || variable.name.find("._") != std::string::npos)
      return;
    ++count;
    text += "  " + terminal.paint(Style::variable, brief_variable(variable.name, name_width)) +
            '=' + terminal.paint(Style::value, typed_text(*variable.type, known, {&thread}));
  });
  return text;
}

void append_parameter(std::string& out, const Parameter& parameter, const ThreadState& thread) {
  const NamingContext viewpoint{&thread, &nowhere};
  if (parameter.reg)
    return append_typed(out, parameter.type, known_bytes(thread, *parameter.reg), viewpoint);
  if (!parameter.pieces.empty())
    return append_pieces(out, parameter.type, parameter.pieces, viewpoint);
  if (!parameter.cfa_offset) return out.push_back('?');
  const Address cfa = thread.registers.values.rsp() + word_size(thread.process->architecture);
  std::array<uint8_t, 64> bytes;
  const size_t known = thread.process->memory.read(cfa + *parameter.cfa_offset, bytes);
  append_typed(out, parameter.type, std::span(bytes).first(known), viewpoint);
}

std::string name_text(const Call& call, const Terminal& terminal) {
  const std::string_view name = call.name.empty() ? "?" : without_parameters(call.name);
  return terminal.paint(Style::function, brief_name(name, terminal.width / 2));
}

std::string result_text(const Call& call, const Terminal& terminal, NamingContext viewpoint) {
  std::string text;
  if (call.result)
    text = " = " + terminal.paint(Style::value, argument_text(*call.result, viewpoint));
  if (!call.error.empty()) text += ' ' + terminal.paint(Style::bad, safe_text(call.error));
  return text;
}

void show_buffer(Call& call, Address address, std::span<const uint8_t> bytes) {
  if (call.args.size() < 2 || call.args[1].value != address.value ||
      !abi::traits_of(call.name).has(abi::CallTraits::plain_buffer))
    return;
  call.args[1].text.emplace(bytes.begin(), bytes.end());
}

}  // namespace

Call with_buffers(Call call, std::span<const Access> accesses) {
  for (const Access& access : accesses)
    if (access.has_value) show_buffer(call, access.address, access.bytes());
  return call;
}

Call with_buffers(const Syscall& syscall) {
  Call call = syscall.call;
  for (const auto* blocks : {&syscall.reads, &syscall.writes})
    for (const MemoryBlock& block : *blocks) show_buffer(call, block.address, block.bytes);
  return call;
}

std::string argument_text(const Argument& argument, NamingContext viewpoint) {
  constexpr size_t longest_string = 48;
  if (argument.text) {
    const bool is_cut = argument.text_cut || argument.text->size() > longest_string;
    return quoted(first_characters(*argument.text, longest_string)) + (is_cut ? "…" : "");
  }
  std::string text;
  const Datum datum{argument.value};
  switch (argument.type) {
    case ArgumentType::int32: append_decimal(text, x86::sign_extend(datum.word, 4)); break;
    case ArgumentType::int64: append_decimal(text, x86::sign_extend(datum.word, 8)); break;
    case ArgumentType::size: text = std::to_string(datum.word); break;
    case ArgumentType::flags: append_hex(text, datum.word); break;
    case ArgumentType::character:
      if (datum.word <= UINT8_MAX)
        return quoted(std::string(1, static_cast<char>(datum.word)), '\'');
      append_decimal(text, x86::sign_extend(datum.word, 4));
      break;
    case ArgumentType::float32: append_floating(text, datum.bytes(4)); break;
    case ArgumentType::float64: append_floating(text, datum.bytes(8)); break;
    case ArgumentType::pointer:
    case ArgumentType::string: append_address(text, {datum.word}, viewpoint); break;
    case ArgumentType::unknown: append_number(text, datum.word, 8, Radix::by_size, viewpoint);
  }
  return text;
}

std::string call_text(const Call& call, const Terminal& terminal, NamingContext viewpoint) {
  std::string text = name_text(call, terminal) + '(';
  for (const Argument& argument : call.args) {
    if (&argument != call.args.data()) text += ", ";
    text += terminal.paint(Style::value, argument_text(argument, viewpoint));
  }
  return text + ')' + result_text(call, terminal, viewpoint);
}

std::string folded_text(const Folded& folded, const Terminal& terminal, NamingContext viewpoint) {
  const std::string name = name_text(folded.call, terminal);
  std::string text = !folded.resumed ? call_text(folded.call, terminal, viewpoint)
                     : folded.ending == Folded::Ending::returned ? name + " returns"
                                                                 : name + " goes on";
  if (folded.resumed && folded.call.result)
    text += ' ' + terminal.paint(Style::value, argument_text(*folded.call.result, viewpoint));
  if (viewpoint.thread) text += written_text(folded, terminal, *viewpoint.thread);

  constexpr std::array<std::string_view, 4> endings = {
      "", ", then traced code is called", ", then it jumps out", ", and it hasn't returned"};
  std::string note = safe_text(folded.module);
  note.append(note.empty() ? "" : ", ").append(counted(folded.count, "instruction"));
  note.append(" folded").append(endings[static_cast<size_t>(folded.ending)]);
  return text + "  " + terminal.paint(Style::faint, note);
}

void append_arguments(std::string& out, const Function& function, const Terminal& terminal,
                      const ThreadState& thread) {
  if (function.src.empty() && function.parameters.empty()) return;
  out += '(';
  for (const Parameter& parameter : function.parameters) {
    if (&parameter != function.parameters.data()) out += ", ";
    if (!parameter.name.empty()) {
      terminal.open(out, Style::variable);
      append_safe(out, parameter.name);
      terminal.close(out);
      out += '=';
    }
    terminal.open(out, Style::value);
    append_parameter(out, parameter, thread);
    terminal.close(out);
  }
  out += ')';
}

// System V psABI, "Returning of Values".
bool append_result(std::string& out, const Function& function, const ThreadState& thread) {
  const Type& type = function.result;
  if (!function.result_pieces.empty()) {
    append_pieces(out, type, function.result_pieces, {&thread});
    return true;
  }
  if (type.kind <= TypeKind::none || type.kind >= TypeKind::array) return false;
  const uint32_t word = word_size(thread.process->architecture);
  const bool floating = type.kind == TypeKind::floating;
  // In 32-bit code, a __float128 is returned in memory.
  const bool in_x87 = floating && (word == 4 ? type.size < 16 : type.name == "long double");
  const auto bytes = known_bytes(thread, in_x87     ? Register::st0
                                         : floating ? Register::vector0
                                                    : Register::rax);
  if (bytes.empty() || (type.size > 8 && !in_x87)) return false;
  if (in_x87) {
    append_floating(out, bytes);
  } else if (type.size > word) {
    const Datum pair{thread.registers.values[Register::rdx] << 32 |
                     x86::truncate(number_in(bytes), 4)};
    append_typed(out, type, pair.bytes(8), {&thread});
  } else {
    append_typed(out, type, bytes, {&thread});
  }
  return true;
}

}  // namespace ripwalk::output
