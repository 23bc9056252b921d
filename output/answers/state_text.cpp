#include <fmt/format.h>

#include <algorithm>

#include "output/answers/moment_text.h"
#include "output/answers/state_report.h"
#include "output/text/backtrace_text.h"
#include "output/text/instruction_text.h"
#include "output/text/stack_text.h"
#include "output/text/values.h"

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

// The frames that start a C program teach little.
size_t usual_frames(const Position& position) {
  constexpr size_t most = 16;
  const Backtrace frames = position.thread->backtrace(position.frame, most);
  const auto main = std::ranges::find_if(
      frames, [](const Frame& frame) { return function_of(frame.loc) == "main"; });
  return main == frames.end() ? most : main - frames.begin() + 1;
}

std::string hex_dump(const KnownMemory& memory, AddressRange range, const Terminal& terminal) {
  const uint64_t row_size = terminal.width >= 86 ? 16 : 8;
  std::string text;
  for (uint64_t row = 0; row < range.size(); row += row_size) {
    std::string digits;
    std::string letters;
    for (uint64_t at = row; at < std::min(row + row_size, range.size()); ++at) {
      const std::optional<uint8_t> byte = memory.read_value<uint8_t>(range.start + at);
      digits += byte ? fmt::format("{:02x} ", *byte) : "?? ";
      letters += !byte ? ' ' : *byte >= ' ' && *byte <= '~' ? static_cast<char>(*byte) : '.';
    }
    text += fmt::format("  {}  {} |{}|\n",
                        terminal.paint(Style::faint, fmt::format("{:#x}", range.start.value + row)),
                        padded(digits, 3 * row_size), letters);
  }
  return text;
}

std::string memory_heading(const Place& place, const ProcessState& process) {
  const std::string_view kind = name_of(process.kind_of(place.memory.start));
  return fmt::format("{}{} at {:#x}{}{}", place.name.empty() ? "" : safe_text(place.name) + ": ",
                     counted(place.memory.size(), "byte"), place.memory.start.value,
                     kind.empty() ? "" : ", ", kind);
}

}  // namespace

std::string state_text(const Snapshot& snapshot, size_t frames, const Terminal& terminal) {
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
  text += heading("stack");
  const StackLimits limits = {.frames = frames ? frames : usual_frames(position),
                              .red_zone_bytes = red_zone_size / 4};
  text += StackText(terminal).draw(thread, &position.site(), {limits, terminal.width});
  for (const Place& place : snapshot.memory)
    text += heading(memory_heading(place, *thread.process)) +
            hex_dump(thread.process->memory, place.memory, terminal);
  return text;
}

}  // namespace ripwalk::output
