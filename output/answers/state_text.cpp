#include <fmt/format.h>

#include <algorithm>

#include "analysis/values/containers.h"
#include "output/answers/moment_text.h"
#include "output/answers/state_report.h"
#include "output/text/backtrace_text.h"
#include "output/text/heap_drawing.h"
#include "output/text/heap_text.h"
#include "output/text/instruction_text.h"
#include "output/text/name_width.h"
#include "output/text/names.h"
#include "output/text/stack_text.h"
#include "output/text/value_text.h"
#include "output/text/values.h"
#include "output/text/wait_text.h"

namespace ripwalk::output {
namespace {

using namespace analysis;

// What the number is, if that says more than its digits.
std::string meaning_of(uint64_t value, uint32_t size, const Position& position) {
  const AddressKind kind = position.thread->process->kind_of({value});
  std::string text;
  append_number(text, value, size, Radix::by_size, {position.thread, &position.site()});
  if (text.starts_with("0x") || text.starts_with("…") || value < 10)
    return std::string(name_of(kind));
  return text;
}

std::string register_cell(std::string_view name, std::optional<uint64_t> value,
                          const Position& position, const Terminal& terminal) {
  const uint32_t size = word_size(position.thread->process->architecture);
  std::string text = terminal.paint(Style::variable, padded(name, 4));
  if (!value) return text + "unknown";
  const std::string digits = fmt::format("{:#x}", *value);
  const std::string meaning = meaning_of(*value, size, position);
  return text + (meaning.empty()
                     ? digits
                     : padded(digits, 2 * size + 3) + terminal.paint(Style::faint, meaning));
}

std::string general_registers(const Position& position, const Terminal& terminal) {
  using enum Register;
  constexpr std::array order = {rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp,
                                r8,  r9,  r10, r11, r12, r13, r14, r15};
  const ThreadState& thread = *position.thread;
  const uint32_t size = word_size(thread.process->architecture);
  const size_t rows = size;  // half of 16 registers, or of 8
  const size_t column = std::min<size_t>((terminal.width - 4) / 2, 50);
  const auto cell = [&](Register reg) {
    return shortened(
        register_cell(x86::general_part(reg, size).name, thread.value_of(reg), position, terminal),
        column);
  };
  std::string text;
  for (size_t row = 0; row < rows; ++row)
    text += "  " + padded(cell(order[row]), column + 1) + cell(order[rows + row]) + '\n';
  const Address rip = position.frame.rip;
  text += "  " +
          register_cell(size == 8 ? "rip" : "eip",
                        rip.value || position.crash ? std::optional(rip.value) : std::nullopt,
                        position, terminal) +
          '\n';
  const std::optional<uint64_t> flags = thread.value_of(rflags);
  return text + "  " + terminal.paint(Style::variable, "flags ") +
         (flags ? fmt::format("{:#x}  {}", *flags, flags_text(*flags, ~uint64_t{0})) : "unknown") +
         '\n';
}

// Most are zero most of the time, and those are left out.
std::string wide_registers(const ThreadState& thread, const Terminal& terminal) {
  std::string text;
  for (Register reg = Register::k0; reg != Register::end; reg = reg + 1) {
    std::span<const uint8_t> bytes = thread.registers.values.bytes(reg);
    const auto is_zero = [](std::span<const uint8_t> part) {
      return std::ranges::count(part, 0) == std::ssize(part);
    };
    if (!thread.registers.present[index_of(reg)] || is_zero(bytes)) continue;
    while (bytes.size() > 16 && is_zero(bytes.subspan(bytes.size() / 2)))
      bytes = bytes.first(bytes.size() / 2);
    std::string line =
        "  " + terminal.paint(Style::variable, padded(register_name(reg, bytes.size()), 6));
    append_register(line, reg, bytes, Radix::bits, {}, {&thread});
    text += shortened(line, terminal.width) + '\n';
  }
  return text;
}

// The stack's picture shows the rest.
bool is_worth_listing(const LocalValue& local, const FrameView& frame, bool is_innermost) {
  if (local.is_system && !is_innermost) return false;
  return !frame.site()->function->blocks.empty() || is_container(*local.value.type);
}

std::string variables_text(const StateAnswer& answer, const Terminal& terminal) {
  constexpr size_t home_column = 46;
  const Snapshot& at = *answer.at;
  const std::vector<FrameView> frames = at.frames(answer.frames);
  std::string text;
  for (const FrameView& frame : frames) {
    std::optional<std::string_view> function;
    for (const LocalValue& local : frame.locals()) {
      if (!is_worth_listing(local, frame, &frame == frames.data())) continue;
      if (std::exchange(function, local.function) != local.function)
        text += fmt::format(
            "  #{} {}\n", &frame - frames.data(),
            terminal.paint(Style::function, brief_name(local.function, 2 * name_width)));
      std::string line =
          "     " + terminal.paint(Style::variable, brief_variable(local.value.name, name_width)) +
          " = " + value_text(local.value, at.memory, {&at.thread(), &at.position.site()});
      if (const std::string home = home_text(local.value); !home.empty())
        line = padded(line, home_column) + "  " + terminal.paint(Style::faint, home);
      text += shortened(line, terminal.width) + '\n';
    }
  }
  return text;
}

std::string waits_text(const Machine& machine, const Terminal& terminal) {
  std::string waits;
  std::string cycles;
  for (const auto& [number, thread] : machine.threads()) {
    if (thread.waiting_for()) waits += "  " + wait_text(machine, number) + '\n';
    if (const std::string cycle = deadlock_text(machine, number); !cycle.empty())
      cycles += "  " + terminal.paint(Style::bad, cycle) + '\n';
  }
  return waits + cycles;
}

std::string hex_dump(const ShownMemory& shown, const Terminal& terminal) {
  const uint64_t row_size = terminal.width >= 86 ? 16 : 8;
  std::string text;
  for (uint64_t row = 0; row < shown.bytes.size(); row += row_size) {
    std::string digits;
    std::string letters;
    for (uint64_t at = row; at < std::min(row + row_size, shown.bytes.size()); ++at) {
      const std::optional<uint8_t> byte = shown.bytes[at];
      digits += byte ? fmt::format("{:02x} ", *byte) : "?? ";
      letters += !byte ? ' ' : *byte >= ' ' && *byte <= '~' ? static_cast<char>(*byte) : '.';
    }
    text += fmt::format(
        "  {}  {} |{}|\n",
        terminal.paint(Style::faint, fmt::format("{:#x}", shown.range.start.value + row)),
        padded(digits, 3 * row_size), letters);
  }
  return text;
}

std::string memory_heading(const ShownMemory& shown, const ProcessState& process) {
  std::string text = shown.name.empty() ? "" : safe_text(shown.name) + ": ";
  if (shown.value && shown.value->is_optimised_out()) return text + "optimised out";
  text += counted(shown.bytes.size(), "byte");
  if (shown.range.empty()) return text + ' ' + home_text(*shown.value);
  const std::string_view kind = name_of(process.kind_of(shown.range.start));
  return fmt::format("{} at {:#x}{}{}", text, shown.range.start.value, kind.empty() ? "" : ", ",
                     kind);
}

std::string memory_text(const ShownMemory& shown, const Snapshot& at, const Terminal& terminal) {
  if (shown.value && shown.value->is_optimised_out()) return {};
  std::string text;
  const auto add_line = [&](const std::string& line) {
    append_wrapped(text += "  ", line, terminal.width - 4, "    ");
    text += '\n';
  };
  if (shown.value && shown.value->type->kind != TypeKind::unknown)
    add_line(safe_text(shown.name) + " = " +
             terminal.paint(Style::value, value_text(*shown.value, at.memory, {&at.thread()})));
  if (shown.block)
    add_line(spot_text(shown.range.start, *shown.block, shown.block_type) + ", " +
             lifetime_text(*shown.block));
  return text + hex_dump(shown, terminal);
}

}  // namespace

std::string state_text(const StateAnswer& answer, const Terminal& terminal) {
  const Snapshot& snapshot = *answer.at;
  const Position& position = snapshot.position;
  const ThreadState& thread = *position.thread;
  const auto heading = [&](std::string_view title) {
    return '\n' + terminal.paint(Style::bold, title) + '\n';
  };
  const auto indented = [&](const std::string& line) {
    return line.empty() ? "" : "  " + shortened(line, terminal.width - 2) + '\n';
  };

  std::string text = terminal.paint(Style::bold, moment_text(snapshot.machine, position)) + '\n';
  if (position.next)
    text += indented(source_text(*position.next, terminal)) +
            indented(assembly_text(x86::DecodedSite(*position.next),
                                   snapshot.machine.header().syntax, terminal));
  if (position.crash)
    text +=
        indented(signal_summary(*position.crash)) + indented(safe_text(position.crash->assembly));

  text += heading("registers") + general_registers(position, terminal) +
          wide_registers(thread, terminal);
  text += heading("call stack") + backtrace_text(position.backtrace(), terminal);
  const auto add_section = [&](std::string_view title, const std::string& lines) {
    if (!lines.empty()) text += heading(title) + lines;
  };
  add_section("waits", waits_text(snapshot.machine, terminal));
  add_section("variables", variables_text(answer, terminal));
  const StackLimits limits = {.frames = answer.frames, .red_zone_bytes = red_zone_size / 4};
  add_section("stack",
              StackText(terminal).draw(thread, &position.site(), {limits, terminal.width}));
  add_section("heap", heap_drawing(answer.heap, snapshot.memory, thread, terminal));
  for (const ShownMemory& shown : answer.memory)
    text +=
        heading(memory_heading(shown, *thread.process)) + memory_text(shown, snapshot, terminal);
  return text;
}

}  // namespace ripwalk::output
